game: breakthrough
rules: {rows: 6, columns: 6}
