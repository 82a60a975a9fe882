format_version: 1
tasks:
  tictactoe:
    game: mnk
    rules:
      rows: 3
      columns: 3
      k: 3
    head: mnk
    tactical_planes: true
    weight: 1.0
    share: 1.0
  tiny:
    game: go
    rules:
      rows: 3
      columns: 3
      komi: 0.5
      komi_range: null
      move_cap: null
    head: go
    tactical_planes: true
    weight: 1.0
    share: 1.0
source: null
seed: 0
model:
  channels: 4
  blocks: 2
  attention: false
  sharing: shared
  block: null
transfer:
  name: full
  load:
  - '*'
  head: keep
  branch_gain: 0.0
  freeze: []
  freeze_blocks: 0
  stages:
  - share: 1.0
    freeze: []
    lr_scales: {}
  rehearse_share: 0.0
budget:
  positions: 300
  minutes: null
search:
  algorithm: gumbel
  simulations: 16
  root_moves: 8
  c_visit: 50.0
  c_scale: 0.5
  c_puct: 1.5
  dirichlet_concentration: 10.0
  dirichlet_share: 0.25
  temperature_moves: 30
  pending_leaves: 4
  rollout_share: 0.0
selfplay:
  games: 2
  positions_per_round: 50
  min_window: 8000
  max_window: 250000
  window_growth: 0.25
  opening_moves: 12
  decided: 0.9
  td_lambda: 0.95
  precision: auto
  gate: null
  gate_games: 100
  gate_rounds: 10
records:
  folder: null
  share: 1.0
  held_out: 0.1
optim:
  lr: 0.03
  batch_size: 8
  reuse: 2.0
  weight_decay: 0.15
  warmup_steps: 20
  decay_share: 0.7
  max_grad_norm: 5.0
  ownership_weight: 3.0
  score_weight: 0.25
  weighting: null
  average_rounds: 1
eval:
  tasks: []
  games: 0
  simulations: 16
  snapshots: 1
trainer:
  accelerator: auto
  devices: 1
  threads: null
  backend: auto
  checkpoint_minutes: 2.0
  callbacks: []
wandb:
  project: multigame
  entity: null
  group: null
  job_type: null
  tags: []
