"""Another program as a player, over the Go Text Protocol."""

import os
import queue
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from multigame.errors import UserError, require
from multigame.evaluation.players import RESIGN, Mover, Player
from multigame.rules import sgf
from multigame.rules.positions import Positions
from multigame.rules.state import BLACK, Array
from multigame.rules.table import legal_moves
from multigame.rules.task import Task

PREFIX = "gtp:"
DEBIAN_GAMES = "/usr/games"
MAX_LINE_BYTES = 2**16
CLEANUP = "kgs-genmove_cleanup"


def command_line(command: str) -> list[str]:
    """The program and its arguments. No shell sees them."""
    try:
        program, *arguments = shlex.split(command)
    except ValueError:
        raise UserError(
            f"Write {PREFIX}COMMAND, with its quotes in pairs, not '{command}'."
        ) from None
    folders = os.pathsep.join([os.environ.get("PATH", ""), DEBIAN_GAMES])
    found = shutil.which(Path(program).expanduser(), path=folders)
    require(found, f"The engine '{program}' is not a program on the PATH, or at that path.")
    return [str(found), *arguments]


class Engine:
    """A running program. Every failure is a UserError that says what it was asked."""

    def __init__(self, line: list[str], timeout: float) -> None:
        self.name, self.timeout = Path(line[0]).name, timeout
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115 - `close` closes it
        try:
            self._process = subprocess.Popen(
                line,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._complaints,
                start_new_session=True,
            )
        except OSError as error:
            raise UserError(f"The engine '{self.name}' cannot be started: {error}") from None
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as output:
            while line := output.readline(MAX_LINE_BYTES):
                self._lines.put(line)
        self._lines.put(b"")

    def ask(self, command: str) -> str:
        accepted, answer = self.try_to(command)
        require(accepted, f"The engine '{self.name}' refused '{command}': {answer}")
        return answer

    def try_to(self, command: str) -> tuple[bool, str]:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # Then its output has ended too, which is reported below.
            os.write(self._process.stdin.fileno(), f"{command}\n".encode())
        deadline, lines = time.monotonic() + self.timeout, list[str]()
        while not lines or lines[-1]:
            line = self._next_line(command, deadline).decode(errors="replace").strip()
            if lines or line.startswith(("=", "?")):
                lines.append(line)
        return lines[0][0] == "=", "\n".join(lines)[1:].strip()

    def _next_line(self, command: str, deadline: float) -> bytes:
        try:
            if time.monotonic() > deadline:
                raise queue.Empty
            line = self._lines.get(timeout=max(0, deadline - time.monotonic()))
        except queue.Empty:
            raise UserError(
                f"The engine '{self.name}' did not answer '{command}' within {self.timeout:g} s. "
                "--timeout allows it longer."
            ) from None
        if not line:
            self._complaints.seek(max(0, os.fstat(self._complaints.fileno()).st_size - 300))
            said = " ".join(self._complaints.read().decode(errors="replace").split())
            raise UserError(f"The engine '{self.name}' ended during '{command}'. {said}".strip())
        return line

    def close(self) -> None:
        """End it, and whatever it has started."""
        assert self._process.stdin
        self._process.stdin.close()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._complaints.close()


class EnginePlayer(Player):
    """Each thread has an engine of its own, and plays one game at a time with it."""

    games_at_once = 1

    def __init__(self, line: list[str], task: Task, timeout: float) -> None:
        require(
            sgf.is_square_go(task),
            f"A {PREFIX} player needs Go on a square board, not {task.description}.",
        )
        self.line, self.game, self.timeout = line, task.game, timeout
        self._engines: dict[int, Engine] = {}

    def close(self) -> None:
        for engine in list(self._engines.values()):
            engine.close()

    def mover(self, games: int) -> Mover:
        if (thread := threading.get_ident()) not in self._engines:
            self._engines[thread] = Engine(self.line, self.timeout)
        engine, told = self._engines[thread], None

        def move(positions: Positions, seeds: Array) -> Array:
            nonlocal told
            action = self._choose(engine, positions, told)
            told = (*positions.moves(0), action)
            return np.array([action])

        return move

    def _choose(self, engine: Engine, position: Positions, told: tuple[int, ...] | None) -> int:
        """Here every stone counts as alive, so the engine may not pass while it sees dead ones."""
        colour = "b" if position.to_play[0] == BLACK else "w"
        moves = legal_moves(self.game, position.states[0], position.legal()[0]) | {"resign": RESIGN}
        self._tell(engine, position, told)
        answer = engine.ask(f"genmove {colour}").lower()
        if answer == "resign":
            answer = self._play_on(engine, colour, moves)
        if answer == "pass" and self._sees_prey(engine, position):
            self._tell(engine, position, None)
            answer = engine.ask(f"{CLEANUP} {colour}").lower()
        require(
            answer in moves,
            f"The engine '{engine.name}' played '{answer[:40]}', which is illegal here. The rules "
            f"are positional superko and no suicide.\n{self.game.display(position.states[0])}",
        )
        return moves[answer]

    def _play_on(self, engine: Engine, colour: str, moves: dict[str, int]) -> str:
        """GNU Go can resign a small board on move three, even to random moves."""
        accepted, answer = engine.try_to(f"reg_genmove {colour}")
        if not accepted or moves.get(answer.lower(), RESIGN) == RESIGN:
            return "resign"
        engine.ask(f"play {colour} {answer}")
        return answer.lower()

    def _tell(self, engine: Engine, position: Positions, told: tuple[int, ...] | None) -> None:
        state = position.states[0]
        if told is None:
            engine.ask(f"boardsize {self.game.rows}")
            engine.ask("clear_board")
            engine.ask(f"komi {sgf.komi_of(self.game, state):g}")
        for number, action in list(enumerate(position.moves(0)))[len(told or ()) :]:
            engine.ask(f"play {'bw'[number % 2]} {self.game.action_name(state, action)}")

    def _sees_prey(self, engine: Engine, position: Positions) -> bool:
        state = position.states[0]
        accepted, dead = engine.try_to("final_status_list dead")
        theirs = np.flatnonzero(state[: self.game.cells] == -position.to_play[0]).tolist()
        names = {self.game.action_name(state, cell) for cell in theirs}
        return accepted and not names.isdisjoint(dead.lower().split())
