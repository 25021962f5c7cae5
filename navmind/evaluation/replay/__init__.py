"""``navmind replay``: an episode's execution as a video. The only part of evaluation that renders."""
