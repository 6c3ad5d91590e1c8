"""Parts that every page and API route shares."""
