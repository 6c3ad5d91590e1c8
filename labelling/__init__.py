"""From crowd comparisons to published ratings."""
