"""Objects that are generated from an input outside the cluster, such as a chart index."""
