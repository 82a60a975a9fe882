"""Multi-task transfer learning in AlphaZero."""
