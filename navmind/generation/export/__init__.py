"""A split in the formats of other tools. See docs/data.md#export."""
