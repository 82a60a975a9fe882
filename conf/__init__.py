"""Hydra defaults and groups."""
