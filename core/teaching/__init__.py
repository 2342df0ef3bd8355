"""Exercises, practice and lessons."""
