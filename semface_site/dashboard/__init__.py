"""The home page, and the reference to the API."""
