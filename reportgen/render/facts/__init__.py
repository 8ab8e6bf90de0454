"""What each section may say."""
