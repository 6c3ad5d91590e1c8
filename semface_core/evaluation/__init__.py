"""The first paper's analyses, for any labelled gallery. docs/evaluation.md explains each."""
