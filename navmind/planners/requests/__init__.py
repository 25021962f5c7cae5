"""Reading a request in a person's own words: its grammar, its nouns, and what they mean in one place."""
