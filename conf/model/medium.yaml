# Hours on a CPU, or minutes on a GPU.
channels: 64
blocks: 6
