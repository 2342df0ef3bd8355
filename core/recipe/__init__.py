"""The recipe, and the tables of its algorithms and parameters."""
