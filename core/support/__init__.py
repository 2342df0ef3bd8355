"""Errors, limits, files and the stage cache."""
