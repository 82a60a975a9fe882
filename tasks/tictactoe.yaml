game: mnk
rules: {rows: 3, columns: 3, k: 3}
