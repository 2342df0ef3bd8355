"""Opening a table: uploads, samples, and the recipe that each starts with."""
