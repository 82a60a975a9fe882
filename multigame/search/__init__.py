"""Batched tree search, in numba and numpy alone."""
