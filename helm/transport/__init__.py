"""HTTP requests to chart repositories."""
