# Go on 9×9 from random weights, with 7×7 beside it, to be played against GNU Go.
defaults:
  - override /tasks: [go7, go9]
tasks:
  go7: {share: 0.375, rules: {komi_range: [0.5, 12.5]}}
  go9: {rules: {komi_range: [0.5, 12.5]}}
model: {channels: 32, blocks: 8}
selfplay: {games: 128, positions_per_round: 4096}
optim: {lr: 0.004}
budget: {minutes: 60}
