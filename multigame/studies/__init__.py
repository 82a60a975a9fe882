"""Designing and running a study: sources, arms, seeds and reference runs."""
