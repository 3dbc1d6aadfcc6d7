"""`Kind`, and what follows from one: its CRD, its settings and its default status."""
