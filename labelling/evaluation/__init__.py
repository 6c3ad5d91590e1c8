"""How well a gallery can be searched."""
