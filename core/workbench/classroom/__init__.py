"""Teaching with the workbench: a course, its lessons, Present, and what a class is sent."""
