"""Search finds what two plies can show, in every game and as either colour."""

from collections import defaultdict
from functools import cache
from itertools import product

import numpy as np
import pytest

from multigame.rules.positions import Positions
from multigame.rules.state import BLACK, ONGOING, WHITE
from tests.helpers import GAMES, random_game, small_task
from tests.search.networks import RULES, batch_of, constant_network, decide, searcher, seeds

PUZZLES = 6  # Of each kind, for each colour.


def replies(position):
    actions = np.flatnonzero(position.legal()[0])
    children = position[[0] * len(actions)]
    return actions, children, children.play(actions)


def puzzle(position):
    """By brute force: "win" and the moves that win at once, or "block" and those that are safe."""
    player = int(position.to_play[0])
    actions, children, outcomes = replies(position)
    if player in outcomes:
        return "win", actions[outcomes == player]
    safe = outcomes != -player
    for index in np.flatnonzero((outcomes == ONGOING) & (children.to_play != player)):
        safe[index] = -player not in replies(children[[index]])[2]
    return "block", actions[safe]


@cache
def puzzles(game):
    """Positions in which some moves are right and at least half are wrong, by kind and colour."""
    found = defaultdict(list)
    for seed in range(300):
        for turn in list(random_game(small_task(game).game, seed))[-4:]:
            kind, right = puzzle(turn.before)
            if 0 < len(right) <= turn.before.legal().sum() / 2:
                found[kind, turn.before.to_play[0]].append((turn.before, right))
        if all(len(found[each]) >= PUZZLES for each in product(("win", "block"), (BLACK, WHITE))):
            return found
    pytest.fail(f"Too few puzzles in {game}")


@pytest.mark.parametrize("colour", [BLACK, WHITE], ids=["black", "white"])
@pytest.mark.parametrize("kind", ["win", "block"])
@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("game", GAMES)
def test_search_takes_a_win_in_one_and_blocks_a_loss_in_one(game, rule, kind, colour):
    task = small_task(game)
    games, answers = zip(*puzzles(game)[kind, colour], strict=True)
    positions, ignorant = batch_of(games), constant_network(np.zeros(task.game.actions))
    found = decide(task, rule, positions, ignorant, simulations=1500, root_moves=task.game.actions)
    for index, right in enumerate(answers):
        assert found.actions[index] in right
        assert found.policies[index, right].sum() > 0.9
    if kind == "win":
        assert found.values == pytest.approx(1)


@pytest.mark.parametrize("rule", RULES)
def test_search_finds_that_tic_tac_toe_is_a_draw_and_a_reply_on_an_edge_loses(rule):
    task = small_task("mnk", rows=3, columns=3)
    positions = Positions.start(task.game, 2)
    positions.play([4, 4])
    positions.play([0, 1])
    search = searcher(task, rule, 2, constant_network(np.zeros(10)), simulations=20_000)
    assert search(positions, seeds(2)).values == pytest.approx([0, 1], abs=0.01)


@pytest.mark.parametrize("colour", [BLACK, WHITE], ids=["black", "white"])
@pytest.mark.parametrize("game", GAMES)
def test_rollout_search_beats_random_play(game, colour):
    # Boards too large for proofs to do the work.
    task, rng = small_task(game, rows=5, columns=5), np.random.default_rng(0)
    search = searcher(task, "rollouts", 30, simulations=100)
    positions, total = Positions.start(task.game, 30), 0
    while len(positions):
        legal, ours = positions.legal(), positions.to_play == colour
        actions = (legal * rng.random(legal.shape)).argmax(axis=1)
        actions[ours] = search(positions[ours], seeds(ours.sum())).actions
        outcomes = positions.play(actions)
        total += colour * outcomes[outcomes != ONGOING].sum()
        positions = positions[outcomes == ONGOING]
    assert total >= 22
