"""What self-play keeps of positions and games, and the targets that a game's end gives them."""

import numpy as np

from multigame.rules.jit import core_kernel
from multigame.rules.state import DRAW, Array
from multigame.rules.task import Task


def example_dtype(task: Task) -> np.dtype:
    """A position in the pool. Targets take the mover's view."""
    game = task.game
    return np.dtype(
        [
            ("planes", np.uint8, (-(-len(task.planes) * game.cells // 8),)),  # bits
            ("scalars", np.float32, (len(game.scalars),)),
            ("legal", np.uint8, (-(-game.actions // 8),)),  # bits
            ("policy", np.float16, (game.actions,)),
            ("outcome", np.float16, (3,)),  # win, draw, loss; all zero if the result is not known
            ("ownership", np.int8, (game.cells * game.has_ownership,)),
            ("score", np.float16),  # NaN if neither it nor the ownership is known
        ]
    )


def step_dtype(task: Task) -> np.dtype:
    """A searched position of a game that has not ended."""
    return np.dtype(
        [
            ("example", example_dtype(task)),
            ("game", np.int64),
            ("to_play", np.int8),
            ("value", np.float32),  # from the search, to the mover
        ]
    )


def ending_dtype(task: Task) -> np.dtype:
    """A finished game, in Black's view."""
    return np.dtype(
        [
            ("game", np.int64),
            ("outcome", np.int8),
            ("length", np.int32),
            ("cut_short", bool),
            ("ownership", np.int8, (task.game.cells * task.game.has_ownership,)),
            ("score", np.float32),
        ]
    )


def fill(examples: Array, planes: Array, scalars: Array, legal: Array, policies: Array) -> None:
    """All that is known of positions before their game ends."""
    examples["planes"] = np.packbits(planes.reshape(len(planes), -1), axis=1)
    examples["scalars"] = scalars
    examples["legal"] = np.packbits(legal, axis=1)
    examples["policy"] = policies


@core_kernel
def _mix_in_the_future(values: Array, games: Array, outcomes: Array, td_lambda: float) -> None:
    """Turn search values into λ-returns. Steps are by game, then move, and in Black's view."""
    future = 0.0
    for step in range(len(values) - 1, -1, -1):
        if step == len(values) - 1 or games[step + 1] != games[step]:
            future = outcomes[step]
        values[step] = future = (1 - td_lambda) * values[step] + td_lambda * future


def label(steps: Array, endings: Array, td_lambda: float) -> Array:
    """Examples for the pool, from all the steps of the games that `endings` describes."""
    steps = steps[np.argsort(steps["game"], kind="stable")]
    endings = endings[np.argsort(endings["game"])]
    ends = endings[np.searchsorted(endings["game"], steps["game"])]
    examples, to_play = steps["example"].copy(), steps["to_play"]

    values = (steps["value"] * to_play).astype(np.float64)
    _mix_in_the_future(values, steps["game"].copy(), ends["outcome"].copy(), td_lambda)
    values *= to_play
    # Search gives no chance of a draw, so a drawn game gets all that its value leaves room for.
    draw = (ends["outcome"] == DRAW) * (1 - np.abs(values))
    examples["outcome"] = np.stack([(1 - draw + values) / 2, draw, (1 - draw - values) / 2], axis=1)
    examples["ownership"] = ends["ownership"] * to_play[:, None]
    examples["score"] = ends["score"] * to_play
    return examples
