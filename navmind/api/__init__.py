"""The public Planner, Place and Route: requests, instructions, pictures and exports."""
