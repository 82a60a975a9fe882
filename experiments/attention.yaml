# Does attention help, from scratch or in transfer, against as many convolutional weights?
budget: {positions: 150000}
study:
  note: >-
    The convolutional arms have 34 channels, which matches the weights that attention adds to the
    small model's 32.
  sources:
    convolution: {tasks: [go7], overrides: [model.channels=34]}
    attention: {tasks: [go7], overrides: [model.attention=true]}
  targets: [komi7, hex7]
  reference_budgets: []
  baseline: convolution
  arms:
    convolution: {overrides: [model.channels=34]}
    attention: {overrides: [model.attention=true]}
    convolution_from_go: {source: convolution}
    attention_from_go: {source: attention, baseline: convolution_from_go}
