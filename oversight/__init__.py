"""What spans every app: data protection and disclosure."""
