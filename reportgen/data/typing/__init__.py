"""From cells to numbers, categories and dates."""
