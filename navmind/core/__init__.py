"""Geometry, records, labels, errors, configs and files."""
