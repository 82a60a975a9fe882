# A W&B sweep over the same overrides as the command line:
#   wandb sweep --project multigame docs/wandb-sweep.yaml
#   wandb agent ENTITY/multigame/SWEEP_ID
method: bayes
metric: {name: strength, goal: maximize}
run_cap: 20
command:
  - ${env}
  - multigame
  - train
  - tasks=connect4
  - budget.positions=100000
  - eval.games=100
  - eval.simulations=0
  - ${args_no_hyphens}
parameters:
  optim.lr: {distribution: log_uniform_values, min: 0.0003, max: 0.03}
  optim.reuse: {values: [1, 2.5, 5]}
  search.simulations: {values: [8, 16, 32]}
