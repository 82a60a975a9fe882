"""Solved positions by task, for `multigame score` and for watching a run."""
