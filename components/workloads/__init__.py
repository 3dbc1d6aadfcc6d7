"""What several kinds build or report alike."""
