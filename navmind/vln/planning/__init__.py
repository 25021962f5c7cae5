"""Behind the API: each kind of planner, and the way from its plan to a route in its user's frame."""
