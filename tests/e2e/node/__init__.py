"""A one-node cluster whose pods really run, in Linux namespaces of its own."""
