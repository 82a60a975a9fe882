game: go
rules: {rows: 19, columns: 19, komi: 7.5}
