"""``navmind train-perception``: a head for depth and categories, on a frozen backbone."""
