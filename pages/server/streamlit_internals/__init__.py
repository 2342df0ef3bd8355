"""All that relies on private parts of Streamlit. tests/unit/test_internals.py fails if it moves them."""
