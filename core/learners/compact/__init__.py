"""The search for the best tree with a given number of leaves. docs/algorithms.md describes it."""
