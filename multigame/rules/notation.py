"""Cells and boards as text: letters from the left, without i, and rows from 1 at the bottom."""

from collections.abc import Sequence

from multigame.rules.state import BLACK, COLUMNS, EMPTY, ROWS, WHITE, State

COLUMN_LETTERS = "abcdefghjklmnopqrstuvwxyz"
STONES = {BLACK: "X", WHITE: "O", EMPTY: "."}


def cell_name(state: State, cell: int) -> str:
    row, column = divmod(cell, int(state[COLUMNS]))
    return f"{COLUMN_LETTERS[column]}{state[ROWS] - row}"


def diagram(state: State, labels: Sequence[str] = COLUMN_LETTERS, slant: int = 0) -> str:
    """The board with its coordinates. Each row is indented `slant` spaces more than the last."""
    rows, columns = int(state[ROWS]), int(state[COLUMNS])
    board = state[: rows * columns].reshape(rows, columns)
    lines = [
        f"{' ' * slant * row}{rows - row:2} " + " ".join(STONES[stone] for stone in board[row])
        for row in range(rows)
    ]
    return "\n".join([*lines, " " * (3 + slant * rows) + " ".join(labels[:columns])])
