game: hex
rules: {rows: 7, columns: 7}
