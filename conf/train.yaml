# The settings and their defaults are in multigame/config/schema.py.
defaults:
  - schema
  - new_folder
  - _self_
  - tasks: []
  - model: null
  - transfer: null
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

hydra:
  # The run folder has config.yaml, with every value spelt out.
  output_subdir: null
  help:
    app_name: multigame train
    header: |
      multigame train [OVERRIDES] [-m] [--dry-run]
      multigame finetune source=MODEL tasks=TASK [transfer=PRESET] [OVERRIDES] [-m]

      Examples:
        multigame train 'tasks=[connect4,go7]' budget.minutes=5
        multigame train -m tasks=go7 model=tiny,small seed=0,1,2
        multigame finetune source=runs/joint tasks=hex7 transfer=frozen
        multigame train experiment=go_to_komi hydra/launcher=joblib --dry-run
