"""Go records in the Smart Game Format, through sgfmill."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sgfmill import sgf, sgf_grammar

from multigame.errors import UserError, require
from multigame.files import read_bytes
from multigame.rules.game import Game
from multigame.rules.history import Followed
from multigame.rules.notation import cell_name
from multigame.rules.positions import Positions
from multigame.rules.registry import game_class
from multigame.rules.state import BLACK, DRAW, EMPTY, ONGOING, TO_PLAY, WHITE, Array, State
from multigame.rules.task import Task

MAX_NODES = 10_000  # In a main line, however it is nested.
PLAYERS = {"B": BLACK, "W": WHITE}
SET_UP = {"AB": BLACK, "AW": WHITE, "AE": EMPTY}

Node = dict[str, list[bytes]]


def is_square_go(task: Task) -> bool:
    """The games that SGF and GTP can describe."""
    return task.config.game == "go" and task.game.rows == task.game.columns


@cache
def _go_class() -> Any:
    return game_class("go")


def make_go(size: int, komi: float, max_moves: int = MAX_NODES) -> Game:
    return _go_class()(rows=size, columns=size, komi=komi, move_cap=max_moves)


def komi_of(game: Game, state: State) -> float:
    """Self-play may have drawn it, so it is read from the state: White's lead on an empty board."""
    empty = state.copy()
    empty[: game.cells] = EMPTY
    return 0.0 - (game.score(empty) or 0)


def result_text(outcome: int, black_lead: float | None) -> str:
    """As SGF and GTP write it. Without a lead, the loser resigned."""
    if outcome in (DRAW, ONGOING):
        return "0" if outcome == DRAW else "Void"
    margin = "R" if black_lead is None else f"{abs(black_lead):g}"
    return f"{'B' if outcome == BLACK else 'W'}+{margin}"


def write(
    game: Game, start: State, moves: Iterable[tuple[int, int]], result: str, black: str, white: str
) -> bytes:
    """A game from the empty board. Each move is a player and an action."""
    record = sgf.Sgf_game(game.rows)
    header = {"KM": komi_of(game, start), "RU": "Chinese", "RE": result, "PB": black, "PW": white}
    for name, value in header.items():
        record.get_root().set(name, value)
    for player, action in moves:
        row, column = divmod(action, game.columns)
        point = None if action == game.cells else (game.rows - 1 - row, column)
        record.extend_main_sequence().set_move("b" if player == BLACK else "w", point)
    return record.serialise(wrap=None)


class Stretch(NamedTuple):
    """Stones that are set up, and the moves from there to the next such stones."""

    stones: dict[int, int]
    moves: Array  # int16 [moves, 2]: player and action


@dataclass(frozen=True)
class MainLine:
    origin: str
    """The file, and which game of it, for messages."""
    size: int
    komi: float
    outcome: int
    """ONGOING if the record gives none."""
    stretches: list[Stretch]
    to_play: int
    """At the end."""

    @property
    def moves(self) -> Array:
        return np.concatenate([each.moves for each in self.stretches])

    @property
    def length(self) -> int:
        return sum(len(each.moves) for each in self.stretches)

    def replay(self) -> Followed:
        """The position before each move, and in one more row of `states` the last."""
        game = make_go(self.size, self.komi, min(MAX_NODES, self.length + 1))
        positions, parts, made = Positions.start(game), [], 0
        for stones, moves in self.stretches:
            if stones:
                board = positions.states[0, : game.cells].copy()
                board[list(stones)] = list(stones.values())
                try:
                    positions.put(0, game.set_up(board, BLACK), made)
                except UserError as error:
                    raise UserError(f"{self.origin}, before move {made + 1}: {error}") from None
            parts.append(positions.follow(moves))
            followed = len(parts[-1].states)
            made += followed
            if followed < len(moves):
                state, cell = positions.states[0], moves[followed, 1]
                fault = "suicide" if state[cell] == EMPTY else "on a stone"
                raise UserError(
                    f"{self.origin}, move {made + 1}: {cell_name(state, cell).upper()} is {fault}."
                )
        positions.states[0, TO_PLAY] = self.to_play
        states, *others = map(np.concatenate, zip(*parts, strict=True))
        return Followed(np.concatenate([states, positions.states]), *others)


def game_trees(path: Path) -> list[tuple[str, Any]]:
    """Each game of a file, for `main_line`, and its name in messages."""
    data = read_bytes(path)
    # In Shift JIS, GBK and Big5 half a character can look like a backslash or a bracket.
    if named := re.search(rb"CA\s*\[\s*([\w-]{1,30})\s*\]", data):
        try:
            data = data.decode(named[1].decode(), "replace").encode()
        except (LookupError, UnicodeError):
            raise UserError(f"{path} names an unknown encoding, {named[1].decode()}.") from None
    require(b"\0" not in data[:100], f"{path} is binary or UTF-16. Save it as UTF-8.")
    try:
        trees = sgf_grammar.parse_sgf_collection(data)
    except ValueError as error:
        raise UserError(f"{path} is not whole SGF: {error}.") from None
    several = len(trees) > 1
    return [(f"{path}, game {n}" if several else str(path), t) for n, t in enumerate(trees, 1)]


def main_line(origin: str, tree: Any) -> MainLine:
    nodes = list(sgf_grammar.main_sequence_iter(tree))
    require(len(nodes) <= MAX_NODES, f"{origin} has more than {MAX_NODES:,} nodes in a line.")
    facts = {name: _text(values[0]) for node in nodes[1::-1] for name, values in node.items()}
    require(facts.get("GM", "1") in ("1", ""), f"{origin} is not a game of Go.")
    sides = set(facts.get("SZ", "19").split(":"))
    require(
        len(sides) == 1 and re.fullmatch(r"0?[2-9]|1[0-9]", min(sides)),
        f"{origin}: the board must be square and from 2 to 19 wide, not SZ[{facts.get('SZ')}].",
    )
    size, to_play, made = int(min(sides)), BLACK, 0
    stretches: list[tuple[dict[int, int], list[tuple[int, int]]]] = [({}, [])]
    try:
        for node in nodes:
            require("" not in node, "a property's name has no capital letter.")
            if not SET_UP.keys().isdisjoint(node):
                stretches.append((dict(_stones(node, size)), []))
                to_play = WHITE if not made and "AW" not in node and "HA" in facts else to_play
            if "PL" in node:
                to_play = WHITE if _text(node["PL"][0]).upper() in ("W", "2") else BLACK
            for name in node:
                if name in PLAYERS:
                    stretches[-1][1].append((PLAYERS[name], _action(node[name][0], size)))
                    to_play, made = -PLAYERS[name], made + 1
    except UserError as error:
        raise UserError(f"{origin}, move {made + 1}: {error}") from None
    whole = [Stretch(s, np.array(moves, np.int16).reshape(-1, 2)) for s, moves in stretches]
    komi, result = _komi(origin, facts.get("KM") or "0"), facts.get("RE", "").upper()
    return MainLine(origin, size, komi, _outcome(result), whole, to_play)


def _text(value: bytes) -> str:
    return value[:40].decode("ascii", "replace").strip()


@cache
def _actions(size: int) -> dict[bytes, int]:
    points = (bytes([97 + column, 97 + row]) for row in range(size) for column in range(size))
    passes = dict.fromkeys((b"", b"tt", b"pass"), size * size)
    return {point: cell for cell, point in enumerate(points)} | passes


def _action(point: bytes, size: int) -> int:
    action = _actions(size).get(point.strip().lower())
    if action is None:
        raise UserError(f"[{_text(point)}] is not on the {size}×{size} board.")
    return action


def _stones(node: Node, size: int) -> Iterator[tuple[int, int]]:
    """Cells and what is put on them. `aa:cc` is a rectangle."""
    grid = np.arange(size * size).reshape(size, size)
    for name, stone in SET_UP.items():
        for value in filter(bytes.strip, node.get(name, ())):
            corners = [divmod(_action(point, size), size) for point in value.split(b":")]
            (top, left), (bottom, right) = np.min(corners, 0), np.max(corners, 0)
            yield from ((int(c), stone) for c in grid[top : bottom + 1, left : right + 1].flat)


def _komi(origin: str, text: str) -> float:
    """Chinese servers write hundredths, and count in stones, each of which is worth two points."""
    number = re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)", text)
    komi = float(text.replace(",", ".")) if number else np.nan
    komi = komi / 100 if abs(komi) >= 200 and komi % 25 == 0 else komi
    komi = 2 * komi if komi % 0.5 == 0.25 else komi
    require(komi % 0.5 == 0 and abs(komi) <= 361, f"{origin}: KM[{text}] is not a komi in halves.")
    return komi


def _outcome(result: str) -> int:
    if result in ("0", "DRAW", "JIGO"):
        return DRAW
    return PLAYERS[result[0]] if re.match(r"[BW]\s*\+", result) else ONGOING
