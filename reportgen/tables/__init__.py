"""Every table of a result."""
