# The control for `frozen`: the same tensors are frozen, at random values.
name: frozen_random
load: []
branch_gain: 0.5
freeze: ["stem.*", "trunk.*"]
