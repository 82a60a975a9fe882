game: go
rules: {rows: 5, columns: 5, komi: 7.5}
