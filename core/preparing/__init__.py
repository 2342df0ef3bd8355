"""From a table and a recipe to rows and integer codes."""
