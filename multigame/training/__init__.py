"""Training runs: rounds of self-play and gradient steps, under Lightning."""
