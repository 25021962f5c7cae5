"""The dataset and predictions on disk, the text forms of maps and plans, and parsing of models' answers."""
