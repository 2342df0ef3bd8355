"""What one or two columns say about the target."""
