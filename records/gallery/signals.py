from django.dispatch import Signal

subjects_changed = Signal()
"""Sent with `gallery_id`, inside the transaction that added, merged, restricted or released subjects."""
