"""Work as data: what is stored, project files and links."""
