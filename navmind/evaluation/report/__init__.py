"""report.html: one offline file with the figures, and every episode on its floor plan."""
