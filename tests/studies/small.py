"""A study that takes seconds, as a user would write it."""

from pathlib import Path

import multigame

NOTE = r"</p><script>window.attacked = 1</script> 50% & $x_1$ \input{secret}"
EXPERIMENT = f"""
defaults:
  - override /model: tiny
tasks:
  four: {{game: mnk, rules: {{rows: 4, columns: 4, k: 3}}}}
budget: {{positions: 400}}
search: {{simulations: 4}}
selfplay: {{positions_per_round: 100}}
eval: {{games: 0}}
trainer: {{accelerator: cpu}}
study:
  note: '{NOTE}'
  seeds: 1
  source_budget: 2
  reference_budgets: [2]
  panel_budget: 4
  rating: {{games: 6, simulations: 0}}
  sources:
    noughts: {{tasks: [tictactoe]}}
  targets: [four]
  arms:
    frozen: {{source: noughts, overrides: [transfer=frozen]}}
"""


def small_study(*overrides):
    """Run it in the working folder."""
    Path("experiments").mkdir(exist_ok=True)
    Path("experiments/small.yaml").write_text(EXPERIMENT)
    return multigame.train("experiment=small", *overrides).path
