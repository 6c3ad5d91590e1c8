"""What every app stands on: jobs, the parts that pages share, tables, archives and stored files."""
