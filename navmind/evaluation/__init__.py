"""Prediction runs, plan execution, metrics and the report."""
