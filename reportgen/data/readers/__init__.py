"""From each kind of source to untyped cells."""
