# Is one trunk on four games as good as four specialists, at equal positions per game?
budget: {positions: 150000}
study:
  note: The averaged arm has a trunk per game, averaged after every round.
  seeds: 5
  targets: [connect4, gomoku7, komi7, go7]
  reference_budgets: []
  panel_budget: 4
  baseline: single
  arms:
    joint: {joint: true}
    averaged: {joint: true, overrides: [model.sharing=averaged]}
