"""From features and comparisons to signatures."""
