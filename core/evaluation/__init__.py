"""How good a recipe is: splitting rows, metrics, comparisons and studies."""
