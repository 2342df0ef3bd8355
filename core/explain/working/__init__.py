"""The arithmetic and the reasons behind each node."""
