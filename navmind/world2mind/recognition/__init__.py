"""Open-vocabulary recognition: from embedded regions to instances that any words can be matched against."""
