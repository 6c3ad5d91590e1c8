from django.dispatch import Signal

labels_changed = Signal()
"""Sent with `gallery_id` once changed labels, and the weights that follow from them, are committed."""
