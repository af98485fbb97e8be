"""Find the sessions of a checkout, and join their sources."""
