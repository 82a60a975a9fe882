"""GNU Go, as a second opinion."""

import shutil
from contextlib import closing

import pytest

from multigame.evaluation.engine import DEBIAN_GAMES, Engine, command_line

GNUGO = "gnugo --mode gtp --level 1 --chinese-rules --positional-superko"
needs_gnugo = pytest.mark.skipif(
    not (shutil.which("gnugo") or shutil.which("gnugo", path=DEBIAN_GAMES)), reason="needs GNU Go"
)


def gnugo():
    return closing(Engine(command_line(GNUGO), 60))
