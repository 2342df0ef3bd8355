"""What the report says, section by section. `outline.py` puts the sections together."""
