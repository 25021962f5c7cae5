"""The empty house: its rooms, doorways, walls and light."""
