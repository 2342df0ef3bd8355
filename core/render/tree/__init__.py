"""The drawn tree: its questions and their words, where they are placed, and the SVG."""
