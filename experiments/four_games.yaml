# One trunk on Connect4, five in a row, Komi and Go: a source to fine-tune.
defaults:
  - override /tasks: [connect4, gomoku7, komi7, go7]
