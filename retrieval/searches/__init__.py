"""Ranked searches of a gallery, each pinned so that it can be replayed."""
