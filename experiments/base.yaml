# The model that ships as `base`: one trunk on four games, with Go on two boards at any usual komi.
defaults:
  - override /tasks: [connect4, gomoku7, komi7, go7, go9]
tasks:
  gomoku7: {share: 0.25}
  komi7: {share: 0.25}
  go7: {share: 0.5, rules: {komi_range: [0.5, 12.5]}}
  go9: {rules: {komi_range: [0.5, 12.5]}}
model: {channels: 32, blocks: 6}
optim: {weight_decay: 0.15}
budget: {minutes: 35}
