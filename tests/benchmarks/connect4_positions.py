"""Solved Connect4 positions, as CSV on standard output. It needs `pip install bitbully`.

    python -m tests.benchmarks.connect4_positions SEED PER_SET [EXCLUDED.csv...]

The sets are those of Pascal Pons's benchmark: by the moves played, and by the moves left under best
play. Positions come from random games in which neither side offers a win in one.
"""

import csv
import random
import sys
from pathlib import Path

from bitbully import BitBully, Board

SETS = {  # moves played, moves left
    "beginning-easy": (range(1, 15), range(14)),
    "beginning-medium": (range(1, 15), range(14, 28)),
    "beginning-hard": (range(1, 15), range(28, 43)),
    "middle-easy": (range(15, 29), range(14)),
    "middle-medium": (range(15, 29), range(14, 28)),
    "end-easy": (range(29, 42), range(14)),
}


def identity(board):
    return min(board.uid(), board.mirror().uid())


def random_position(rng, length):
    board, moves = Board(), []
    while len(moves) < length:
        safe = [c for c in board.legal_moves() if not board.play_on_copy(c).can_win_next()]
        if not safe:
            return None, None
        moves.append(rng.choice(sorted(safe)))
        board.play(moves[-1])
    return board, moves


def sign(number):
    return (number > 0) - (number < 0)


def main(seed, per_set, *excluded):
    rng, solver, seen = random.Random(int(seed)), BitBully(), set()
    for path in excluded:
        for row in csv.DictReader(Path(path).read_text().splitlines()):
            seen.add(identity(Board([int(column) - 1 for column in row["moves"].split()])))
    rows = {name: [] for name in SETS}
    while wanted := [name for name in SETS if len(rows[name]) < int(per_set)]:
        board, moves = random_position(rng, rng.choice(SETS[rng.choice(wanted)][0]))
        if board is None or identity(board) in seen:
            continue
        seen.add(identity(board))
        left = solver.score_to_moves_left(solver.mtdf(board), board)
        for name in wanted:
            if len(moves) in SETS[name][0] and left in SETS[name][1]:
                results = {c: sign(score) for c, score in solver.score_all_moves(board).items()}
                best = sorted(c for c in results if results[c] == max(results.values()))
                rows[name].append([name, *(" ".join(str(c + 1) for c in s) for s in (moves, best))])
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows([["set", "moves", "best"], *(row for name in SETS for row in rows[name])])


if __name__ == "__main__":
    main(*sys.argv[1:])
