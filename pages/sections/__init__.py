"""The sections that the pages are made of, each used by one page."""
