"""Depth with poses, and masks by category: recorded, or from a neural network."""
