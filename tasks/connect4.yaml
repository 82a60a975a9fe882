game: connect4
rules: {rows: 6, columns: 7, k: 4}
