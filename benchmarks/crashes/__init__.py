"""Breaks a running SemFace at random moments of its work, and checks that nothing is lost."""
