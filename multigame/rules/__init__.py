"""The game contract, and the building blocks that games are written with."""
