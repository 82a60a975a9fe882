"""The Go Text Protocol, version 2: from lines of text to a `GoEngine`, and back."""

import inspect
import re
import time
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import BinaryIO

import numpy as np

from multigame.errors import UserError, require
from multigame.play import handicap
from multigame.play.clock import Clock
from multigame.play.dead_stones import groups_of
from multigame.play.go_engine import GoEngine
from multigame.rules import sgf
from multigame.rules.notation import COLUMN_LETTERS
from multigame.rules.state import BLACK, WHITE

MAX_LINE_BYTES = 8192
COLOURS = {"b": BLACK, "black": BLACK, "w": WHITE, "white": WHITE}


def serve(engine: GoEngine, source: BinaryIO, sink: BinaryIO) -> None:
    commands = Commands(engine)
    for line in _lines(source):
        if response := commands.respond(line):
            sink.write(response.encode(errors="replace"))
            sink.flush()
        if commands.ended:
            return


def _lines(source: BinaryIO) -> Iterator[bytes]:
    """Of an overlong line, only enough to show that it is."""
    while line := source.readline(MAX_LINE_BYTES + 1):
        rest = line
        while rest and not rest.endswith(b"\n") and len(line) > MAX_LINE_BYTES:
            rest = source.readline(MAX_LINE_BYTES)
        yield line


def _colour(text: str) -> int:
    require(text.lower() in COLOURS, "syntax error")
    return COLOURS[text.lower()]


def _number(text: str, pattern: str = r"[0-9]{1,9}") -> float:
    require(re.fullmatch(pattern, text), "syntax error")
    return float(text)


def _seconds(text: str) -> float:
    return max(0, _number(text, r"-?[0-9]{1,10}(\.[0-9]*)?"))


class Commands:
    """Each `do_NAME` is a command, and takes its arguments as text."""

    def __init__(self, engine: GoEngine) -> None:
        self.engine, self.ended = engine, False
        names = [name.removeprefix("do_") for name in dir(self) if name.startswith("do_")]
        self.known = {name.replace("kgs_", "kgs-"): getattr(self, f"do_{name}") for name in names}

    def respond(self, line: bytes) -> str:
        """The whole response, or nothing for a line that holds no command."""
        text = line.decode("utf-8-sig", "replace").partition("#")[0]
        words = re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", "", text).split()
        if not words:
            return ""
        number = words.pop(0) if re.fullmatch(r"[0-9]+", words[0]) else ""
        name, *arguments = words or [""]
        try:
            require(len(line) <= MAX_LINE_BYTES, f"line longer than {MAX_LINE_BYTES} bytes")
            require(name.lower() in self.known, "unknown command")
            command = self.known[name.lower()]
            try:
                inspect.signature(command).bind(*arguments)
            except TypeError:
                raise UserError("syntax error") from None
            return f"={number} {command(*arguments) or ''}\n\n"
        except UserError as error:
            return f"?{number} {' '.join(str(error).split())}\n\n"

    def _action(self, text: str) -> int:
        size, vertex = self.engine.size, re.fullmatch(r"([a-hj-z])([0-9]{1,2})", text.lower())
        if vertex is None:
            require(text.lower() == "pass", "syntax error")
            return size * size
        column, row = COLUMN_LETTERS.index(vertex[1]), size - int(vertex[2])
        require(column < size and 0 <= row < size, "illegal move")
        return row * size + column

    def _vertices(self, actions: Iterable[int]) -> str:
        table = self.engine.table
        names = (table.game.action_name(table.state, int(action)) for action in actions)
        return " ".join(name if name == "pass" else name.upper() for name in names)

    def do_protocol_version(self) -> str:
        return "2"

    def do_name(self) -> str:
        return "multigame"

    def do_version(self) -> str:
        return version("multigame")

    def do_known_command(self, name: str) -> str:
        return str(name.lower() in self.known).lower()

    def do_list_commands(self) -> str:
        return "\n".join(self.known)

    def do_quit(self) -> None:
        self.ended = True

    def do_boardsize(self, size: str) -> None:
        require(2 <= _number(size) <= 19, "unacceptable size")
        self.engine.new_game(int(size))

    def do_clear_board(self) -> None:
        self.engine.new_game(self.engine.size)

    def do_komi(self, text: str) -> None:
        """Scores are whole numbers, so any komi between two of them acts as their mean does."""
        komi = _number(text, r"[+-]?([0-9]{1,9}\.?[0-9]*|\.[0-9]+)")
        self.engine.set_komi(float(np.floor(komi) + np.ceil(komi)) / 2)

    def do_play(self, colour: str, vertex: str) -> None:
        self.engine.play(_colour(colour), self._action(vertex))

    def do_undo(self) -> None:
        require(self.engine.table.actions, "cannot undo")
        self.engine.table.undo()

    def do_genmove(self, colour: str) -> str:
        return self._generate(_colour(colour), capture_dead=False)

    def do_kgs_genmove_cleanup(self, colour: str) -> str:
        return self._generate(_colour(colour), capture_dead=True)

    def _generate(self, player: int, capture_dead: bool) -> str:
        started = time.monotonic()
        action = self.engine.choose(player, capture_dead)
        self.engine.play(player, action)
        self.engine.clocks[player].spend(time.monotonic() - started)
        return self._vertices([action])

    def do_reg_genmove(self, colour: str) -> str:
        return self._vertices([self.engine.choose(_colour(colour))])

    def do_fixed_handicap(self, stones: str) -> str:
        most = handicap.most_fixed(self.engine.size)
        require(2 <= _number(stones) <= most, "invalid number of stones")
        return self.do_place_free_handicap(stones)

    def do_place_free_handicap(self, stones: str) -> str:
        require(2 <= _number(stones) < self.engine.size**2, "invalid number of stones")
        cells = handicap.free_cells(self.engine.size, int(stones))
        self.engine.set_handicap(cells)
        return self._vertices(cells)

    def do_set_free_handicap(self, *vertices: str) -> None:
        try:
            cells, limit = list(map(self._action, vertices)), self.engine.size**2
        except UserError:
            raise UserError("bad vertex list") from None
        distinct = len(set(cells)) == len(cells) and limit not in cells
        require(distinct and 2 <= len(cells) < limit, "bad vertex list")
        self.engine.set_handicap(cells)

    def do_loadsgf(self, first: str, *rest: str) -> str:
        """The file's name may have spaces. A number after it is the move to stop before."""
        words, before = [first, *rest], None
        if rest and re.fullmatch(r"[0-9]{1,9}", rest[-1]):
            before = max(1, int(words.pop()))
        try:
            to_play = self.engine.load(Path(" ".join(words).strip('"')), before)
        except UserError as error:
            raise UserError(f"cannot load file: {error}") from None
        return "black" if to_play == BLACK else "white"

    def do_time_settings(self, main: str, period: str, stones: str) -> None:
        settings = _seconds(main), _seconds(period), int(_number(stones))
        for player in (BLACK, WHITE):
            self.engine.clocks[player] = Clock(*settings)
            self.engine.clocks[player].reset()

    def do_time_left(self, colour: str, seconds: str, stones: str) -> None:
        clock = self.engine.clocks[_colour(colour)]
        clock.left, clock.stones = _seconds(seconds), int(_number(stones))

    def do_showboard(self) -> str:
        return "\n" + self.engine.table.game.display(self.engine.table.state).upper()

    def do_list_stones(self, colour: str) -> str:
        return self._vertices(np.flatnonzero(self.engine.table.board == _colour(colour)))

    def do_final_score(self) -> str:
        lead = self.engine.black_lead()
        return sgf.result_text(int(np.sign(lead)), lead)

    def do_final_status_list(self, status: str) -> str:
        """A group to a line. Stones in seki count as alive."""
        require(status.lower() in ("alive", "dead", "seki"), "syntax error")
        if status.lower() == "seki":
            return ""
        listed = self.engine.table.board * (self.engine.dead() == (status.lower() == "dead"))
        return "\n".join(map(self._vertices, groups_of(listed, self.engine.size)))
