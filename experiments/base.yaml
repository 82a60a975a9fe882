# The model that ships as `base`: one trunk on four games, with Go on two boards at any usual komi.
defaults:
  - override /tasks: [connect4, gomoku7, komi7, go7, go9]
tasks:
  connect4: {share: 0.625}
  gomoku7: {share: 0.125}
  komi7: {share: 0.125}
  go7: {share: 0.375, rules: {komi_range: [0.5, 12.5]}}
  go9: {rules: {komi_range: [0.5, 12.5]}}
model: {channels: 32, blocks: 8}
selfplay: {games: 128, positions_per_round: 4096}
optim: {lr: 0.004}
budget: {positions: 5600000}
