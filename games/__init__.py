"""The built-in games, one file of rules each. Reach them through the registry."""
