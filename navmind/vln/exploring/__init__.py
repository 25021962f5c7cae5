"""The agent that has seen no tour: it explores by frontiers, and stops when it recognises the goal."""
