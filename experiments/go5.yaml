# A check on the whole loop: on 5×5 Black takes the whole board, so wins at any komi below 25.
defaults:
  - override /tasks: [go5]
tasks:
  go5: {rules: {komi_range: [0.5, 30.5]}}
selfplay: {opening_moves: 3}
budget: {minutes: 3}
