"""Streamlit's widgets, wrapped so that they edit the workspace and keep text as text."""
