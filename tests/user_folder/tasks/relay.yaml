game: relay
rules: {rows: 4, columns: 4}
