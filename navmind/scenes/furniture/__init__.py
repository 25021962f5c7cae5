"""Furniture built from parts, and where it stands."""
