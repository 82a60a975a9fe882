game: go
rules: {rows: 9, columns: 9, komi: 7.5}
