"""Gumbel search and PUCT, one leaf at a time, on a tree of Python objects.

Equation numbers are from Danihelka et al. (2022). Beyond the paper: a finished game is worth its
result, a node is proven once a move wins or all moves are proven, search stops at a proven node,
and no move is chosen while proofs show that another is better.
"""

import math
from itertools import count

import numpy as np

from multigame.rules.state import ONGOING
from tests.helpers import after, legal_actions


def softmax(logits):
    top = max(logits.values())
    total = sum(math.exp(logit - top) for logit in logits.values())
    return {action: math.exp(logit - top) / total for action, logit in logits.items()}


class Node:
    """Values take Black's view. A subclass says what follows a move, in `child(action)`."""

    def __init__(self, to_play, logits, value, proven=None):
        self.to_play, self.logits, self.raw_value, self.proven = to_play, logits, value, proven
        self.children, self.values, self.plies = {}, [value], 0

    def walk(self):
        yield self
        for child in self.children.values():
            yield from child.walk()

    @property
    def value(self):
        return sum(self.values) / len(self.values) if self.proven is None else self.proven

    def visits(self, action):
        return len(self.children[action].values) if action in self.children else 0

    def completed_q(self):
        """Equations 10 and 33, to the mover."""
        q = {action: self.to_play * child.value for action, child in self.children.items()}
        priors, searched = softmax(self.logits), sum(map(self.visits, q))
        mean = sum(priors[a] * q[a] for a in q) / sum(priors[a] for a in q) if q else 0
        mixed = (self.to_play * self.raw_value + searched * mean) / (1 + searched)
        return {action: q.get(action, mixed) for action in self.logits}

    def merit(self, action):
        """What proofs say of a move: wins, then the open and the drawn, then losses."""
        child = self.children.get(action)
        result = self.to_play * child.proven if child and child.proven else 0
        return (result, -result * child.plies) if result else (0, 0)

    def candidates(self):
        best = max(map(self.merit, self.logits))
        return [action for action in self.logits if self.merit(action) == best]

    def not_lost(self):
        return [action for action in self.logits if self.merit(action)[0] >= 0]

    def simulate(self, action, select):
        """One simulation through this move. Returns the value that is backed up."""
        child = self.children.get(action)
        if child is None:
            child = self.children[action] = self.child(action)
            value = child.value
        elif child.proven is None:
            value = child.simulate(select(child), select)
        else:
            value = child.proven
            child.values.append(value)
        self.values.append(value)

        proven = [each for each in self.children if self.children[each].proven is not None]
        if proven:
            best = self.children[max(proven, key=self.merit)]
            if best.proven == self.to_play or len(proven) == len(self.logits):
                self.proven, self.plies = best.proven, best.plies + 1
        return value


class GameNode(Node):
    """Each node keeps a whole game, so superko needs no code here."""

    def __init__(self, task, network, position, outcome=ONGOING):
        self.task, self.network, self.position = task, network, position
        to_play = int(position.to_play[0])
        if outcome != ONGOING:
            super().__init__(to_play, {}, outcome, proven=outcome)
            return
        logits, values = network(*task.network_inputs(position.observe()[0]))
        legal = {action: float(logits[0, action]) for action in legal_actions(position)}
        super().__init__(to_play, legal, to_play * float(values[0]))

    def child(self, action):
        return GameNode(self.task, self.network, *after(self.position, action))


def halving_schedule(moves, simulations):
    """For each simulation in turn, the visits that its root move should have had before it."""
    if moves == 1:
        yield from count()
    phases, sweep = math.ceil(math.log2(moves)), count()
    while True:
        for _ in range(max(1, simulations // (phases * moves))):
            yield from [next(sweep)] * moves
        moves = max(2, moves // 2)


def gumbel_search(root, config, gumbels):
    """The move to play, and the improved policy."""

    def improved_logits(node):  # Equations 8 and 11.
        slope = (config.c_visit + max(map(node.visits, node.logits))) * config.c_scale
        return {action: node.logits[action] + slope * q for action, q in node.completed_q().items()}

    def select(node):  # Equation 14.
        policy, total = softmax(improved_logits(node)), 1 + sum(map(node.visits, node.logits))
        return max(node.not_lost(), key=lambda action: policy[action] - node.visits(action) / total)

    def select_root(due):  # Algorithm 2, or the nearest count where proofs leave no move due.
        counts = {action: root.visits(action) for action in root.candidates()}
        nearest = max((n for n in counts.values() if n <= due), default=min(counts.values()))
        scores = improved_logits(root)
        moves = [action for action in counts if counts[action] == nearest]
        return max(moves, key=lambda action: gumbels[action] + scores[action])

    schedule = halving_schedule(min(config.root_moves, len(root.logits)), config.simulations)
    for _ in range(config.simulations):
        if root.proven is None:
            root.simulate(select_root(next(schedule)), select)
    scores = improved_logits(root)
    return select_root(math.inf), softmax({action: scores[action] for action in root.candidates()})


def puct_search(root, config):
    """The move to play, and the shares of visits. An untried move is worth its parent's value."""

    def q(node, action):
        return node.to_play * node.children.get(action, node).value

    def select(node):
        priors, bonus = softmax(node.logits), config.c_puct * math.sqrt(len(node.values))
        return max(
            node.not_lost(), key=lambda a: q(node, a) + bonus * priors[a] / (1 + node.visits(a))
        )

    for _ in range(config.simulations):
        if root.proven is None:
            root.simulate(select(root), select)
    weights = {action: root.visits(action) for action in root.candidates()}
    if not any(weights.values()):
        weights = softmax({action: root.logits[action] for action in weights})
    policy = {action: weight / sum(weights.values()) for action, weight in weights.items()}
    return max(policy, key=lambda action: (policy[action], q(root, action))), policy


def dense(by_action, actions):
    return np.array([by_action.get(action, 0) for action in range(actions)])
