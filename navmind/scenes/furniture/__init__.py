"""Furniture built from parts, and where it stands.

To add furniture, write a function that builds it from the solids in `navmind.scenes.shapes`, with its back at
z = 0 and facing +Z (`with_access` keeps a walkway in front). Then list it with a probability in recipes.py.
"""
