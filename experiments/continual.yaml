# One game after another: what is gained on the next, and what is lost on those before?
# Sized for a GPU. On a CPU, add model=small budget.positions=150000.
defaults:
  - override /model: medium
optim: {lr: 0.004}
budget: {positions: 5000000}
study:
  chain: [connect4, go7, komi7]
  arms:
    full: {overrides: [transfer=full]}
    rehearse: {overrides: [transfer=rehearse]}
    frozen: {overrides: [transfer=frozen]}
