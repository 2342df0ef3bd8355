"""The tree as a workbook whose formulas predict."""
