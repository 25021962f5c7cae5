"""A split in the formats of other tools. See docs/export.md."""
