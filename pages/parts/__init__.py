"""The panels and plumbing that pages are made of."""
