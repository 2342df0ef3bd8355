"""The sections of the Tree page."""
