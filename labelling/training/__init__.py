"""Training runs and the snapshots of signatures that they publish."""
