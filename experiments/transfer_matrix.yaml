# Which game helps which? Each of four games as the source for each other.
# Sized for a GPU. On a CPU, add model=small budget.positions=150000.
defaults:
  - override /model: medium
optim: {lr: 0.004}
budget: {positions: 5000000}
study:
  sources:
    connect4: {tasks: [connect4]}
    gomoku7: {tasks: [gomoku7]}
    komi7: {tasks: [komi7]}
    go7: {tasks: [go7]}
  targets: [connect4, gomoku7, komi7, go7]
  arms:
    from_connect4: {source: connect4, targets: [gomoku7, komi7, go7]}
    from_gomoku7: {source: gomoku7, targets: [connect4, komi7, go7]}
    from_komi7: {source: komi7, targets: [connect4, gomoku7, go7]}
    from_go7: {source: go7, targets: [connect4, gomoku7, komi7]}
