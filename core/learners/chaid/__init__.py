"""CHAID: merge each column's categories at every node, and split on the most significant column."""
