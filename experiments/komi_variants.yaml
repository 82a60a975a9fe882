# Does a model carry over when one rule changes? Across Komi's k, and across Go's komi.
tasks:
  komi7_k1: {game: komi, rules: {rows: 7, columns: 7, k: 1}}
  komi7_k6: {game: komi, rules: {rows: 7, columns: 7, k: 6}}
  go7_komi2: {game: go, rules: {rows: 7, columns: 7, komi: 2.5}}
  go7_komi13: {game: go, rules: {rows: 7, columns: 7, komi: 13.5}}
  go7_any_komi: {game: go, rules: {rows: 7, columns: 7, komi_range: [0.5, 15.5]}}
budget: {positions: 150000}
study:
  note: Heads are kept, so jumpstart is zero-shot strength under the changed rule.
  sources:
    k3: {tasks: [komi7]}
    fixed_komi: {tasks: [go7]}
    any_komi: {tasks: [go7_any_komi]}
  targets: [komi7_k1, komi7_k6, go7_komi2, go7_komi13]
  reference_budgets: [2]
  panel_budget: 4
  arms:
    from_k3: {source: k3, targets: [komi7_k1, komi7_k6]}
    from_fixed_komi: {source: fixed_komi, targets: [go7_komi2, go7_komi13]}
    from_any_komi: {source: any_komi, targets: [go7_komi2, go7_komi13]}
