"""Typed settings, and composing them with Hydra."""
