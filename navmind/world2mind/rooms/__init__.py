"""A scene's rooms: walls and doorways bound them, and their contents and looks name them."""
