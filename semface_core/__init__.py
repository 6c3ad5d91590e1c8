"""Numerical and vision code. Nothing here imports Django or Celery."""
