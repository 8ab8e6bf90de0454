"""Let a database engine reduce a score back-test to counts, for `data.aggregate`."""
