"""The tree as one SELECT, in four dialects."""
