# Connect4 from random weights, to be scored on solved positions.
defaults:
  - override /tasks: [connect4]
model: {channels: 32, blocks: 8}
search: {simulations: 24}
selfplay: {games: 256, positions_per_round: 8192}
optim: {lr: 0.005, batch_size: 512}
budget: {minutes: 15}
