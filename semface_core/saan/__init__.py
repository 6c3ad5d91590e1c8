"""The self-attention aggregation network of Protsenko and others (2020), and its training."""
