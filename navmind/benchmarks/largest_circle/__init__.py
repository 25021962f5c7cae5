"""The Largest Circle Puzzle: filter by a relation, then compare sizes, in ever more clutter."""
