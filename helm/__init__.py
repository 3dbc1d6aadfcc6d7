"""Reading chart repositories, and storing and serving a mirror. Knows neither Pulumi nor Kubernetes."""
