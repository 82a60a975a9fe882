# Is a trunk trained on four games a good start for games that it has never seen?
budget: {positions: 150000}
study:
  note: The joint source and the Go source get the same positions in all.
  seeds: 5
  sources:
    joint: {tasks: [connect4, gomoku7, komi7, go7]}
    go: {tasks: [go7]}
  targets: [hex7, breakthrough6]
  arms:
    from_joint: {source: joint}
    from_joint_frozen: {source: joint, overrides: [transfer=frozen]}
    from_go: {source: go}
