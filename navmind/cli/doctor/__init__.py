"""``navmind doctor``: what works in this installation, and the cure for what does not."""
