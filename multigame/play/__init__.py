"""Playing with people: in a terminal, and as a Go engine."""
