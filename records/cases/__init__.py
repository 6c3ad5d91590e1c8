"""Cases, the people assigned to them, and their authorisations."""
