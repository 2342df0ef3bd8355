"""Explain a fitted tree in words and tables: its rules, its scores, its columns and the working at a node."""
