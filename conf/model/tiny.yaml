# For tests and toy games.
channels: 16
blocks: 2
