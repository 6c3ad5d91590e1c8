"""Crowd studies, their workers and the comparisons they make."""
