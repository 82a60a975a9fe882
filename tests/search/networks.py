"""Stand-ins for a network, and a short way to search with them."""

import hashlib

import numpy as np

from multigame.config.schema import SearchConfig
from multigame.rules.positions import Positions
from multigame.search.search import Search

RULES = ("gumbel", "puct", "rollouts")


class PseudoNetwork:
    """Arbitrary outputs that depend on the inputs alone. It keeps every batch that it is given."""

    def __init__(self, task, salt=0):
        self.actions, self.salt, self.batches = task.game.actions, salt, []

    def __call__(self, planes, scalars):
        rows = [each.tobytes() + more.tobytes() for each, more in zip(planes, scalars, strict=True)]
        self.batches.append(rows)
        digests = (hashlib.shake_128(bytes([self.salt]) + row) for row in rows)
        bits = b"".join(digest.digest(4 * self.actions + 4) for digest in digests)
        outputs = (np.frombuffer(bits, np.int32) / 2**31).astype(np.float32).reshape(len(rows), -1)
        return 2 * outputs[:, 1:], outputs[:, 0]

    @property
    def rows(self):
        return [row for batch in self.batches for row in batch]


def constant_network(logits, value=0.0):
    return lambda planes, _: (np.tile(logits, (len(planes), 1)), np.full(len(planes), value))


def searcher(task, rule, games, network=None, explore=False, **config):
    """One of RULES, by default with a PseudoNetwork."""
    if rule == "rollouts":
        return Search(task, SearchConfig(**config), games, explore=explore, rollouts=True)
    search = Search(task, SearchConfig(rule, **config), games, explore=explore)
    return search.use(network or PseudoNetwork(task))


def seeds(count, first=0):
    return np.arange(first, first + count, dtype=np.uint64)


def decide(task, rule, positions, network=None, **options):
    search = searcher(task, rule, len(positions), network, **options)
    return search(positions, seeds(len(positions)))


def openings(game, count, seed=0):
    """Live games, from the first move to the last."""
    positions, rng = Positions.start(game, count), np.random.default_rng(seed)
    lengths = rng.integers(game.cells + 4, size=count)
    positions.restart(np.arange(count), game.initial(), lengths, rng.integers(2**63, size=count))
    return positions


def batch_of(games):
    positions = Positions.start(games[0].game, len(games))
    for index, each in enumerate(games):
        positions[[index]] = each
    return positions
