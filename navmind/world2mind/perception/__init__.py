"""Per-frame perception: depth with poses, and category masks or embedded regions."""
