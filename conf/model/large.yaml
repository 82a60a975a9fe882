# For a GPU.
channels: 128
blocks: 10
