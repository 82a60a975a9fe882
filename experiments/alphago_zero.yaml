# AlphaGo Zero's recipe on a small board: PUCT, noise, a temperature, no hints, and a gate.
defaults:
  - override /tasks: [go5]
tasks:
  go5: {tactical_planes: false}
search: {algorithm: puct, simulations: 48, temperature_moves: 6}
selfplay: {gate: 0.55, gate_games: 60, gate_rounds: 4, opening_moves: 0, decided: 1, td_lambda: 1}
optim: {reuse: 4, ownership_weight: 0, score_weight: 0}
