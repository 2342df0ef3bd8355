"""Each function here gives the changes that one edit makes to a recipe."""
