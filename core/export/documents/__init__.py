"""A document as a list of blocks, and the writers that turn it into a web page or a Word file."""
