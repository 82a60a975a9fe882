game: komi
rules: {rows: 7, columns: 7, k: 3}
