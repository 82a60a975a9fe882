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
