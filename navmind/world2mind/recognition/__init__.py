"""Open-vocabulary perception: from colour and depth to instances that any words can be matched against."""
