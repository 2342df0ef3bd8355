"""The sections of the Practice page."""
