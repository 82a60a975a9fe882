"""An actor: some of one task's games in flight, played in step on one thread."""

import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from multigame.config.schema import Config
from multigame.rules.history import History
from multigame.rules.positions import Positions
from multigame.rules.records import Record
from multigame.rules.state import ONGOING, Array, State
from multigame.rules.task import Task
from multigame.search.search import Evaluator, Search
from multigame.search.turning import with_symmetries
from multigame.selfplay.targets import ending_dtype, fill, label, step_dtype

FULLY_SEARCHED_SHARE = 0.15  # Of games, however decided, so that endings are still learnt.


def name_key(name: str) -> int:
    """Keys random numbers by a name, the same in every process."""
    return zlib.crc32(name.encode())


class Played(NamedTuple):
    """The yield of some self-play."""

    examples: Array  # of the games that finished
    endings: Array
    positions: int  # searched, whether or not their games finished
    simulations: int
    evaluations: int
    entropy_sum: float  # of the policy targets

    @staticmethod
    def merge(parts: list["Played"]) -> "Played":
        examples, endings, *counts = zip(*parts, strict=True)
        return Played(np.concatenate(examples), np.concatenate(endings), *map(sum, counts))


class Unfinished(NamedTuple):
    """Games in flight, as a checkpoint holds them."""

    games: Array  # `game_dtype`
    steps: Array  # `step_dtype`


def game_dtype(task: Task) -> np.dtype:
    history = Positions.start(task.game).history._asdict()
    fields = [(name, array.dtype, array.shape[1:]) for name, array in history.items()]
    return np.dtype([("number", np.int64), ("seed", np.uint64), *fields])


class Actor:
    """Of a task's `all_slots` games in flight, it plays those in `slots`.

    Slot s plays the games numbered s, s + all_slots, and so on. A game's randomness depends only
    on the run's seed, the task and its number, so no two actors or ranks play the same one.
    """

    def __init__(self, task: Task, config: Config, slots: Array, all_slots: int) -> None:
        self.task, self.config, self.slots, self.all_slots = task, config, slots, all_slots
        self.search = Search(task, config.search, len(slots), explore=True)
        self.positions = Positions.start(task.game, len(slots))
        self.numbers = slots.astype(np.int64)
        self.seeds = np.zeros(len(slots), np.uint64)
        self.steps = np.zeros(0, step_dtype(task))
        self._ending_dtype = ending_dtype(task)
        self._latest: tuple[int, tuple[int, ...], int] | None = None
        self._begin(np.arange(len(slots)))

    def play(self, evaluator: Evaluator, moves: int, stop: Callable[[], bool]) -> Played:
        """Make this many moves in every slot, or fewer once `stop` says so."""
        evaluator = with_symmetries(evaluator, self.task)
        search = self.search.use(evaluator)
        search.simulations = search.evaluations = 0
        new_steps: Array = np.zeros((moves, len(self.slots)), self.steps.dtype)
        left: list[tuple[Positions, Array, Array]] = []
        made = 0
        while made < moves and not (made and stop()):
            left.append(self._move(new_steps[made]))
            made += 1
        games, numbers, outcomes = zip(*left, strict=True)
        endings = self._finish(
            Positions.join(games), np.concatenate(numbers), np.concatenate(outcomes), evaluator
        )

        policies = new_steps[:made]["example"]["policy"].astype(np.float32)
        entropy = -float((policies * np.log(policies.clip(min=1e-12))).sum())
        steps = np.concatenate([self.steps, new_steps[:made].ravel()])
        finished = np.isin(steps["game"], endings["game"])
        self.steps = steps[~finished]
        examples = label(steps[finished], endings, self.config.selfplay.td_lambda)
        positions = made * len(self.slots)
        return Played(examples, endings, positions, search.simulations, search.evaluations, entropy)

    def _move(self, steps: Array) -> tuple[Positions, Array, Array]:
        """Search and play one move in every slot.

        Returns the games that leave their slots, over or decided, and their numbers and outcomes.
        """
        inputs, legal = self.positions.observe()
        planes, scalars = self.task.network_inputs(inputs)
        decisions = self.search(self.positions, self.seeds)
        fill(steps["example"], planes, scalars, legal, decisions.policies)
        steps["game"], steps["to_play"] = self.numbers, self.positions.to_play
        steps["value"] = decisions.values

        outcomes = self.positions.play(decisions.actions)
        for index in np.flatnonzero(outcomes != ONGOING)[-1:]:
            self._latest = self.numbers[index], self.positions.moves(index), int(outcomes[index])
        decided = np.abs(decisions.values).clip(max=1) > self.config.selfplay.decided
        decided &= self.seeds / 2.0**64 > FULLY_SEARCHED_SHARE
        decided &= ~decisions.proven  # A proof does not show that the network knows this ending.
        leaving = np.flatnonzero(decided | (outcomes != ONGOING))
        left = self.positions[leaving], self.numbers[leaving], outcomes[leaving]
        if len(leaving):
            self.numbers[leaving] += self.all_slots
            self._begin(leaving)
        return left

    def _finish(
        self, games: Positions, numbers: Array, outcomes: Array, evaluator: Evaluator
    ) -> Array:
        """The endings of these games, once the policy has played out those that are not over.

        Unlike resigning, that corrects a false hope, and gives the ownership and the score.
        """
        while len(live := np.flatnonzero(outcomes == ONGOING)):
            playing = games[live]
            inputs, legal = playing.observe()
            logits, _ = evaluator(*self.task.network_inputs(inputs))
            outcomes[live] = playing.play(np.where(legal, logits, -np.inf).argmax(1))
            games[live] = playing
            self.search.evaluations += len(live)

        game, endings = self.task.game, np.zeros(len(games), self._ending_dtype)
        endings["game"], endings["outcome"] = numbers, outcomes
        endings["length"] = games.history.lengths
        for ending, state in zip(endings, games.states, strict=True):
            ending["cut_short"], ending["score"] = game.cut_short(state), game.score(state) or 0
            if game.has_ownership:
                ending["ownership"] = game.ownership(state)
        return endings

    def _draw(self, number: int) -> tuple[np.uint64, int, State]:
        """A game's seed, its count of random moves, and its first state."""
        game = self.task.game
        rng = np.random.default_rng([self.config.seed, name_key(self.task.name), number])
        most = min(self.config.selfplay.opening_moves, game.cells // 2)
        seed = rng.integers(2**64, dtype=np.uint64)
        return seed, int(rng.integers(most, endpoint=True)), game.initial(rng)

    def _begin(self, indices: Array) -> None:
        seeds, moves, states = zip(*map(self._draw, self.numbers[indices]), strict=True)
        self.seeds[indices] = seeds
        self.positions.restart(indices, np.stack(states), moves, self.seeds[indices].tolist())

    def latest_game(self) -> Record | None:
        if self._latest is None:
            return None
        number, actions, outcome = self._latest
        return Record(self._draw(number)[2], actions, outcome, "self-play", "self-play")

    def unfinished(self) -> Unfinished:
        games = np.zeros(len(self.slots), game_dtype(self.task))
        games["number"], games["seed"] = self.numbers, self.seeds
        for name, array in self.positions.history._asdict().items():
            games[name] = array
        return Unfinished(games, self.steps)

    def restore(self, saved: Unfinished) -> None:
        """Take up this actor's slots from the whole task's, however those were divided before."""
        games = saved.games[np.argsort(saved.games["number"] % self.all_slots)][self.slots]
        self.numbers, self.seeds = games["number"].copy(), games["seed"].copy()
        self.positions.history = History(*(games[name].copy() for name in History._fields))
        self.steps = saved.steps[np.isin(saved.steps["game"], self.numbers)]
