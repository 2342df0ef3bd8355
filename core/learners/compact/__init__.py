"""The search for the best tree with a given number of leaves. docs/algorithms.md describes it.

Start at `search_tree` in `fitting.py`. Throughout this package, `nodes` is a tree as a matrix, with one
`line` for each node, in preorder (see `kernels/compact/layout.py`). A `side` is a child, 0 or 1. A node is
`held` if the search may not change it, and the `skeleton` is the top of the tree that the held nodes make.
"""
