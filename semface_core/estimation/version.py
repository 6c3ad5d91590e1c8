ESTIMATOR_VERSION = "1"
"""Raise it when either method's model changes form or meaning. Galleries are then retrained."""
