"""The commands that have work of their own, and what they print."""
