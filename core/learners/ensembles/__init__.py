"""A forest and boosting. They measure and teach single trees, and are never saved."""
