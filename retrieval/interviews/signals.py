from django.dispatch import Signal

interview_sealed = Signal()
"""Sent with `interview`, inside the transaction that seals it."""
