"""Scripts that fit the small models shipped in the package. Nothing here runs in the product."""
