"""Numerical and vision code. Nothing here imports Django or Celery."""

VERSION = "0.1.0"
