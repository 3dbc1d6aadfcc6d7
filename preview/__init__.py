"""`upkeep preview`: runs `pulumi preview`, and reads its steps."""
