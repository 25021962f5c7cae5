"""habitat-lab's ObjectNav, for a planner that has seen a tour of the scene. See docs/objectnav.md."""
