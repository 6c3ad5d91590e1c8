"""Making the shipped faces: composites of several sitters each. See docs/models/face-model.md."""
