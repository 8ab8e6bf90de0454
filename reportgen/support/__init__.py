"""Plumbing that knows nothing of reports."""
