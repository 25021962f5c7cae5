"""What a model is shown and asked, and the clients that ask it."""
