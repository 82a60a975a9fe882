# GoDeep's design: one network for the policy and another for the value, on 9×9.
defaults:
  - override /tasks: [go9]
model: {sharing: split}
