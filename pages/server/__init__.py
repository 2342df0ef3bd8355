"""The web server's side: its start, its cookies and each visitor's session."""
