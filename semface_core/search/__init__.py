"""From a witness's answers to a ranked gallery. docs/methods/search.md gives the model."""
