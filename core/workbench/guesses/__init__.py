"""The first recipe: what Gainly guesses about a table, for the app, the commands and Python alike."""
