"""Videos, the people in them, and searches for those people."""
