"""The navmind command."""
