"""Layout, SVG and charts."""
