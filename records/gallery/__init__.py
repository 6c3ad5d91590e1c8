"""Galleries, their subjects and photos, and enrolment."""
