"""Running an installation: health, metrics, backup and integrity."""
