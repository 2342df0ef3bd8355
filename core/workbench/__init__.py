"""One visitor's work in the app: what is open, how it changes, and how it is shared."""
