# Load everything and train everything. The default.
name: full
