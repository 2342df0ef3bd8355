"""The tree as a Python file."""
