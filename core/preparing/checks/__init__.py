"""The check-up, which finds what in a table will spoil its tree."""
