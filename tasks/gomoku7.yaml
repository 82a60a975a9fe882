game: mnk
rules: {rows: 7, columns: 7, k: 5}
