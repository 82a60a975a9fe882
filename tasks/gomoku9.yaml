game: mnk
rules: {rows: 9, columns: 9, k: 5}
