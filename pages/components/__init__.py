"""The parts of the pages that are dragged, in plain JavaScript and SVG."""
