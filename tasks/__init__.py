"""The built-in tasks: games with their parameters fixed."""
