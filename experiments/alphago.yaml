# AlphaGo's recipe: learn from the games in the folder sgf, then self-play with rollouts.
defaults:
  - override /tasks: [go9]
records: {folder: sgf, share: 0.5}
search: {algorithm: puct, simulations: 32, temperature_moves: 10, rollout_share: 0.5}
