"""A witness's own words, read into claims about what can be seen. See docs/methods/statements.md."""
