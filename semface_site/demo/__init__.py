"""A gallery of synthetic faces with a simulated crowd."""
