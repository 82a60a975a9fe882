"""Whether a game keeps the contract, found by playing random games one kernel call at a time."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numba.core.errors import NumbaError

from multigame.rules.game import Game
from multigame.rules.kernels import SIGNATURES, Kernels
from multigame.rules.notation import diagram
from multigame.rules.state import (
    BLACK,
    COLUMNS,
    DRAW,
    ONGOING,
    ROWS,
    TO_PLAY,
    WHITE,
    Array,
    State,
)
from multigame.rules.symmetry import Symmetry

POSITIONS = 2500
"""Whole games are played until so many have been checked."""


class Fault(Exception):
    pass


class View(NamedTuple):
    """All that the core reads of a state."""

    outcome: int
    legal: Array
    planes: Array
    scalars: Array
    keys: Array


class Checker:
    """`note` hears where it is before each move, in case a kernel then hangs or crashes."""

    def __init__(self, game: Game, note: Callable[[str], object] = lambda _: None) -> None:
        self.game, self.note = game, note
        self.moves: list[str] = []
        self.where = ""
        self.endings: list[tuple[int, int]] = []
        """The outcome and length of each game."""

    def fail(self, fault: str) -> NoReturn:
        raise Fault(f"{fault}\n{self.where}".strip())

    def run(self) -> None:
        self._check_declarations()
        rng = np.random.default_rng(0)
        while sum(length for _, length in self.endings) < POSITIONS:
            self._play_one(rng)

    def _check_declarations(self) -> None:
        game = self.game
        if not isinstance(getattr(game, "kernels", None), Kernels):
            self.fail("The class needs `kernels = Kernels(play, legal, outcome, observe)`.")
        groups = game.planes, game.tactical_planes, game.scalars
        if not all(isinstance(group, tuple) for group in groups):
            self.fail('`planes`, `tactical_planes` and `scalars` are tuples, such as ("own",).')
        names = ["legal", *(name for group in groups for name in group)]
        if len(set(names)) < len(names) or not all(re.fullmatch(r"\w+", n) for n in names):
            self.fail(
                f"Planes and scalars need distinct, plain names, and `legal` is taken: {names[1:]}."
            )
        for name, kernel, signature in zip(Kernels._fields, game.kernels, SIGNATURES, strict=True):
            if not hasattr(kernel, "get_compile_result"):
                self.fail(f"`{name}` needs the decorator @kernel.")
            try:
                kernel.get_compile_result(signature)
            except (NumbaError, TypeError) as error:
                self.fail(f"numba cannot compile `{name}` as {signature}:\n{_gist(error)}")

    def _call(self, name: str, function: Callable[..., Any], state: State, *others: Any) -> Any:
        """Any but `play` must leave the state as it is."""
        before = state.copy()
        try:
            result = function(state, *others)
        except IndexError as error:
            self.fail(f"`{name}` reads or writes outside an array: {error}.")
        except NumbaError as error:
            self.fail(f"numba cannot compile what `{name}` calls:\n{_gist(error)}")
        except Exception as error:
            self.fail(f"`{name}` raised {error!r}.")
        if name != "play" and (changed := np.flatnonzero(before != state)).size:
            at = changed[0]
            self.fail(f"`{name}` must only read the state, but changed state[{at}] to {state[at]}.")
        return result

    def _view(self, state: State) -> View:
        game, kernels = self.game, self.game.kernels
        if state[TO_PLAY] not in (BLACK, WHITE):
            self.fail(f"state[TO_PLAY] must be BLACK or WHITE, not {state[TO_PLAY]}.")
        if (state[ROWS], state[COLUMNS]) != (game.rows, game.columns):
            self.fail("state[ROWS] or state[COLUMNS] has been overwritten. Was it by cell -1?")
        if (np.abs(state[: game.cells]) > 1).any():
            self.fail("The board may hold only BLACK, WHITE and EMPTY. Keep the rest in a layer.")
        view = View(
            self._call("outcome", kernels.outcome, state),
            np.zeros(game.actions, bool),
            np.zeros((len(game.planes + game.tactical_planes), game.cells), bool),
            np.zeros(len(game.scalars), np.float32),
            np.zeros(game.actions, np.uint64),
        )
        if view.outcome not in (BLACK, WHITE, DRAW, ONGOING):
            self.fail(f"`outcome` must be BLACK, WHITE, DRAW or ONGOING, not {view.outcome}.")
        if view.outcome == ONGOING:
            self._call("legal", kernels.legal, state, view.legal)
            self._call("observe", kernels.observe, state, view.planes, view.scalars)
            self._call("keys", kernels.keys, state, view.keys)
            if not np.isfinite(view.scalars).all():
                self.fail(f"`observe` gave scalars that are not finite: {view.scalars}.")
        return view

    def _start(self, rng: np.random.Generator) -> State:
        game, self.moves = self.game, []
        state, model = game.initial(rng if self.endings else None), game.empty_state()
        if not isinstance(state, np.ndarray) or (state.dtype, state.shape) != (
            model.dtype,
            model.shape,
        ):
            self.fail("`initial` must return `self.empty_state()`, filled in.")
        return state

    def _play_one(self, rng: np.random.Generator) -> None:
        """One game, and beside it the same game under each symmetry."""
        game, state, seen, key = self.game, self._start(rng), set[int](), None
        square = game.rows == game.columns
        twins = {s: self._turn(state, s) for s in game.symmetries if square or not s.transpose}
        while True:
            self._locate(state, "")
            view = self._view(state)
            for symmetry, twin in twins.items():
                self._compare(state, view, twin, symmetry)
            if view.outcome != ONGOING:
                return self._check_ending(state, view.outcome)
            if len(self.moves) >= game.max_moves:
                self.fail(f"The game has not ended after its max_moves, {game.max_moves}.")
            if game.forbids_repeats:
                if not view.legal[-1] or key not in (None, view.keys[-1]):
                    self.fail("With `keys`, the pass must be legal, and its key the last move's.")
                seen.add(int(view.keys[-1]))
                view.legal[:-1] &= [each not in seen for each in view.keys[:-1].tolist()]
            names = self._names(state, view.legal)
            action = int(rng.choice(list(names)))
            self._locate(state, names[action])
            self.moves.append(names[action])
            key = view.keys[action]
            self._call("play", game.kernels.play, state, action)
            for symmetry, twin in twins.items():
                turned = int(np.argmax(self._action_order(symmetry) == action))
                self._call("play", game.kernels.play, twin, turned)

    def _locate(self, state: State, playing: str) -> None:
        board = np.sign(state[: self.game.cells])
        shown = diagram(np.append(board, [self.game.columns, self.game.rows, BLACK]))
        moves = " ".join(self.moves[-200:]) or "none"
        mover = {BLACK: "X", WHITE: "O"}.get(state[TO_PLAY], "Nobody")
        doing = f"plays {playing}" if playing else "is to play"
        self.where = (
            f"{shown}\n{mover} {doing}. Moves so far: {'… ' * (len(self.moves) > 200)}{moves}"
        )
        self.note(self.where)

    def _names(self, state: State, legal: Array) -> dict[int, str]:
        if not legal.any():
            self.fail(
                "`legal` gives no move, though `outcome` is ONGOING. The last action is the pass."
            )
        names, actions = {}, dict[str, int]()
        for action in np.flatnonzero(legal).tolist():
            name = names[action] = self._call("action_name", self.game.action_name, state, action)
            if not isinstance(name, str) or not re.fullmatch(r"[^\s,;]+", name):
                self.fail(f"{name!r}, for action {action}, cannot be read back: use one word.")
            if (other := actions.setdefault(name.lower(), action)) != action:
                self.fail(f"'{name}' cannot be read back: it names actions {other} and {action}.")
        return names

    def _action_order(self, symmetry: Symmetry) -> Array:
        return symmetry.action_order(self.game.rows, self.game.columns, self.game.action_planes)

    def _turn(self, state: State, symmetry: Symmetry) -> State:
        game, twin = self.game, state.copy()
        if sorted(self._action_order(symmetry)) != list(range(game.actions)):
            self.fail(f"{symmetry} must list each of the {game.action_planes} action planes once.")
        layers = twin[: game.layers * game.cells].reshape(game.layers, -1)
        layers[:] = layers[:, symmetry.cell_order(game.rows, game.columns)]
        return twin

    def _compare(self, state: State, view: View, twin: State, symmetry: Symmetry) -> None:
        game, theirs = self.game, self._view(twin)
        cells = symmetry.cell_order(game.rows, game.columns)
        pairs = {
            "board": (state[cells], twin[: game.cells]),
            "player to move": (state[TO_PLAY], twin[TO_PLAY]),
            "outcome": (view.outcome, theirs.outcome),
            "set of legal moves": (view.legal[self._action_order(symmetry)], theirs.legal),
            "set of scalars": (view.scalars, theirs.scalars),
        }
        for index, name in enumerate(game.planes + game.tactical_planes):
            pairs[f"plane `{name}`"] = view.planes[index, cells], theirs.planes[index]
        for what, (expected, found) in pairs.items():
            if not np.array_equal(expected, found):
                self.fail(
                    f"{symmetry} is not a symmetry of the game: playing the same moves turned "
                    f"that way gives a different {what}."
                )

    def _check_ending(self, state: State, outcome: int) -> None:
        game = self.game
        if not self.moves:
            self.fail("`outcome` says that the game is over before its first move. Return ONGOING.")
        self._call("display", game.display, state)
        lead = self._call("score", game.score, state)
        if game.has_score and (lead is None or not np.isfinite(lead) or lead * outcome < 0):
            self.fail(f"`score` is Black's lead, but is {lead} where `outcome` is {outcome}.")
        owners = np.asarray(self._call("ownership", game.ownership, state))
        if game.has_ownership and (owners.shape != (game.cells,) or np.abs(owners).max() > 1):
            self.fail("`ownership` must give BLACK, WHITE or EMPTY for each cell, in a flat array.")
        self.endings.append((outcome, len(self.moves)))


def _gist(error: Exception) -> str:
    """numba's cause and the first source that it points to, without its pipeline's steps."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    noise = re.compile(r"\s*(Failed in \w+ mode|During:|<source elided>|$)")
    lines = [line for line in text.splitlines() if not noise.match(line)]
    place = next((at for at, line in enumerate(lines) if line.startswith('File "')), len(lines))
    return "\n".join(lines[: min(place, 3)] + lines[place : place + 4])
