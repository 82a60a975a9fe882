# Go on 7×7 from random weights, to be played against GNU Go.
defaults:
  - override /tasks: [go7]
model: {channels: 32, blocks: 8}
selfplay: {games: 128, positions_per_round: 4096}
optim: {lr: 0.004, batch_size: 512}
budget: {minutes: 30}
