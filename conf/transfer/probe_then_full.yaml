# `frozen` for a fifth of the budget, then train everything, the trunk at half the rate.
name: probe_then_full
stages:
  - share: 0.2
    freeze: ["stem.*", "trunk.*"]
  - share: 0.8
    lr_scales: {"trunk.*": 0.5}
