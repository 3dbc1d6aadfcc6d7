"""The models and field types that specs are written with."""
