"""Witness interviews."""
