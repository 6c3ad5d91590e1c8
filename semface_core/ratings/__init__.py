"""From pairwise labels to ratings, and what to ask next of whom."""
