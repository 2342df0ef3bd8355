"""An assessment in plain sentences, with a module for each question."""
