"""``navmind compare``: several results side by side, in the layout of the paper's Tables 1 and 2."""
