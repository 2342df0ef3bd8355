"""What can make a test score mislead: repeated rows, a date to look up, labels that training never saw."""
