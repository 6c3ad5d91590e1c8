"""Data protection: look-up, export, erasure and expiry."""
