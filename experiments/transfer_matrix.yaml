# Which game helps which? Each of four games as the source for each other.
budget: {positions: 100000}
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
