"""Search settings, in the form that kernels take."""

from typing import NamedTuple

from multigame.config.schema import SearchConfig
from multigame.rules.game import Game

GUMBEL, PUCT, UCT = range(3)
RULES = {"gumbel": GUMBEL, "puct": PUCT}


class Settings(NamedTuple):
    """`SearchConfig` explains those that it shares."""

    rule: int
    simulations: int
    root_moves: int
    pending_leaves: int
    c_visit: float
    c_scale: float
    c_puct: float
    dirichlet_concentration: float
    dirichlet_share: float
    temperature_moves: int
    rollout_share: float
    explore: bool
    max_moves: int

    @staticmethod
    def of(config: SearchConfig, game: Game, explore: bool, rollouts: bool) -> "Settings":
        rule = UCT if rollouts else RULES[config.algorithm]
        root_moves = min(config.root_moves, game.actions)
        return Settings(
            rule=rule,
            simulations=config.simulations,
            root_moves=root_moves,
            pending_leaves={GUMBEL: root_moves, PUCT: config.pending_leaves, UCT: 1}[rule],
            c_visit=float(config.c_visit),
            c_scale=float(config.c_scale),
            c_puct=float(config.c_puct),
            dirichlet_concentration=float(config.dirichlet_concentration),
            dirichlet_share=float(config.dirichlet_share),
            temperature_moves=config.temperature_moves,
            rollout_share=float(rollouts or config.rollout_share),
            explore=explore,
            max_moves=game.max_moves,
        )
