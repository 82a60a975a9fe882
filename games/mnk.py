"""m,n,k games: tic-tac-toe, five in a row and everything between."""

from dataclasses import dataclass

from multigame.rules import lines
from multigame.rules.kernels import Kernels
from multigame.rules.state import mark_empty
from multigame.rules.symmetry import DIHEDRAL


@dataclass
class MNK(lines.LineGame):
    """Stones go on any empty cell, and k or more in a line win."""

    rows: int = 3
    columns: int = 3
    k: int = 3

    kernels = Kernels(lines.play, mark_empty, lines.outcome, lines.observe)
    symmetries = DIHEDRAL
