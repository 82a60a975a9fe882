# Which layers carry what Go teaches Komi? Freeze more and more of the trunk.
budget: {positions: 150000}
study:
  note: Each arm but frozen_0 freezes the stem and that many blocks from the bottom.
  sources:
    go: {tasks: [go7], overrides: [model.blocks=4]}
  targets: [komi7]
  reference_budgets: [2]
  arms:
    scratch: {overrides: [model.blocks=4]}
    frozen_0: {source: go}
    frozen_1: {source: go, overrides: [transfer.freeze_blocks=1]}
    frozen_2: {source: go, overrides: [transfer.freeze_blocks=2]}
    frozen_3: {source: go, overrides: [transfer.freeze_blocks=3]}
    frozen_4: {source: go, overrides: [transfer.freeze_blocks=4]}
