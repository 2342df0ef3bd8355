"""Errors, limits, messages, files and the stage cache."""
