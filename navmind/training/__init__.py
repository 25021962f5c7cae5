"""Supervised fine-tuning and cognition-guided rejection sampling."""
