"""NavMind as the planning module of a step-by-step agent (paper §5.3)."""
