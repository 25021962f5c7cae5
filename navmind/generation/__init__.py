"""Video2Mental: floor plans, tours, episodes and splits."""
