"""What is on record: people who sign in, galleries and cases."""
