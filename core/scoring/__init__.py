"""How good a recipe is: scores, comparisons and studies."""
