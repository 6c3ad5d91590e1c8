"""From a witness's answers to ranked leads."""
