# The default: minutes on a CPU.
channels: 32
blocks: 4
