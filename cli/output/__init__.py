"""How results look in a terminal or a comment."""
