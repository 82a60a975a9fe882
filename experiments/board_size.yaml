# Does Go on a small board help on a larger one? 5 → 7 → 9.
budget: {positions: 150000}
study:
  note: >-
    The Go head is kept, so each arm's jumpstart is its zero-shot strength on the new board.
    from_5_then_7 has pretrained for twice as long as the others.
  source_budget: 2
  sources:
    go5: {tasks: [go5]}
    go7: {tasks: [go7]}
    go5_then_7: {tasks: [go7], source: go5}
  targets: [go7, go9]
  reference_budgets: []
  panel_budget: 4
  arms:
    from_5: {source: go5}
    from_7: {source: go7, targets: [go9]}
    from_5_then_7: {source: go5_then_7, targets: [go9]}
