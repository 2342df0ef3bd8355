"""Trees whose real rates keep to the trends that a recipe asks for."""
