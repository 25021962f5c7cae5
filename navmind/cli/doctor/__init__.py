"""``navmind doctor``: what works in this installation, and how to fix what does not."""
