"""What a static stack does beyond declaring children, for a folder of manifests and a user's own program alike."""
