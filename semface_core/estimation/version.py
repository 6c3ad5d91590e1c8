ESTIMATOR_VERSION = "2"
"""Raise it when the prior is fitted again or either method's model changes. Galleries are then retrained."""

VERSION_WITHOUT_LOOKS = "1"
"""Its snapshots hold no look vectors."""
