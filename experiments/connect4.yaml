# Connect4 from random weights, to be scored on solved positions.
defaults:
  - override /tasks: [connect4]
model: {channels: 32, blocks: 6}
optim: {weight_decay: 0.15}
budget: {minutes: 15}
