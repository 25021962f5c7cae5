"""What each command of `navmind.cli.table` runs and prints.

A function's docstring is its summary in the help. Its imports are inside it, so that help loads no library.
"""
