"""What is on record: people who sign in, galleries, cases and background jobs."""
