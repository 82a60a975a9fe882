"""Games to step through, with the policy at every move."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from multigame.evaluation.match import openings
from multigame.evaluation.model import Model
from multigame.rules.state import BLACK, DRAW, ONGOING, WHITE
from multigame.rules.task import Task

SIMULATIONS = 32
MOVES_NAMED = 3


@dataclass(frozen=True)
class Frame:
    board: list[int]
    policy: list[int]
    """Per cell, in percent, summed over the moves that start there."""
    text: str


@dataclass(frozen=True)
class SampleGame:
    black: str
    white: str
    rows: int
    columns: int
    slant: int
    frames: list[Frame]


def sample_games(task: Task, first: tuple[str, Path], second: tuple[str, Path]) -> list[SampleGame]:
    """One opening, played with each colour. A player is a name and its weights."""
    game, games = task.game, []
    searches = {
        path: Model(path).player(task, SIMULATIONS).search(1) for _, path in (first, second)
    }
    for black, white in dict.fromkeys([(first, second), (second, first)]):
        position, outcome, frames = openings(game, 1, np.random.default_rng(0)), ONGOING, []
        state = position.states[0]
        while outcome == ONGOING:
            colour, (_, path) = (
                ("Black", black) if position.to_play[0] == BLACK else ("White", white)
            )
            found = searches[path](position)
            policy = found.policies[0]
            best = [a for a in np.argsort(-policy)[:MOVES_NAMED].tolist() if policy[a] >= 0.005]
            chances = ", ".join(f"{game.action_name(state, a)} {policy[a]:.0%}" for a in best)
            move = game.action_name(state, int(found.actions[0]))
            text = (
                f"{colour} plays {move}, at a value of {found.values[0]:+.2f}. Policy: {chances}."
            )
            by_cell = (100 * policy[:-1].reshape(-1, game.cells).sum(0)).round().astype(int)
            frames.append(Frame(state[: game.cells].tolist(), by_cell.tolist(), text))
            outcome = position.play(found.actions)[0]
        ending = {BLACK: "Black wins.", WHITE: "White wins.", DRAW: "A draw."}[outcome]
        frames.append(Frame(state[: game.cells].tolist(), [0] * game.cells, ending))
        games.append(SampleGame(black[0], white[0], game.rows, game.columns, game.slant, frames))
    return games
