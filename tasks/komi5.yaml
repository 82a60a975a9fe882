game: komi
rules: {rows: 5, columns: 5, k: 3}
