"""Disclosure bundles and their replay."""
