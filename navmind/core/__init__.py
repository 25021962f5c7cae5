"""Geometry, records, their text forms, and the dataset on disk."""
