"""Trees and scores as words, pictures and charts."""
