# One game after another: what is gained on the next, and what is lost on those before?
budget: {positions: 150000}
study:
  chain: [connect4, go7, komi7]
  arms:
    full: {overrides: [transfer=full]}
    rehearse: {overrides: [transfer=rehearse]}
    frozen: {overrides: [transfer=frozen]}
