"""Players, matches and the strength ladder."""
