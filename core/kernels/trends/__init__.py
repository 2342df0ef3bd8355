"""Grow a tree that keeps trends. Start with `layout.py`."""
