"""Rules that catch a given share of one class, the cases. docs/algorithms.md gives the method."""
