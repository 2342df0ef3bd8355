"""How single numbers, amounts, dates and labels are read and written."""
