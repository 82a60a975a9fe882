"""The network, its weights file and its inference back ends."""
