"""The overview, and whatever else spans the apps."""
