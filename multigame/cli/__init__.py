"""The commands: thin layers over the Python functions."""
