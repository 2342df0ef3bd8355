"""A fitted tree, its predictions and its file."""
