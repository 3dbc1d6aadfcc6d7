"""A folder of charts that follows a repository, and that any web server can serve."""
