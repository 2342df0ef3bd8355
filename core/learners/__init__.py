"""Fitting: growing and pruning a tree."""
