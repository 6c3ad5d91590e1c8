"""Memory studies with mock witnesses."""
