"""Independent reviews of candidates, and the leads that follow."""
