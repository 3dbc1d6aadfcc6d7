"""What each app type is made of."""
