game: go
rules: {rows: 7, columns: 7, komi: 7.5}
