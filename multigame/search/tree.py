"""The search tree, as a few preallocated arrays.

Node 0 is the root, and node n is made by simulation n. A node's children form a linked list, and
its other legal moves wait in `moves`, the next one last. So choosing a move costs time in
proportion to the children, not to the board. Most nodes stay leaves, so a node's logits become
priors only when it is opened, on the way to its first child. Values take Black's view.
"""

from typing import Any, NamedTuple

import numpy as np

from multigame.rules.game import Game
from multigame.rules.jit import core_kernel
from multigame.rules.state import ONGOING, Array

ROOT, NO_NODE = 0, -1
UNTRIED, WAIT = -2, -3  # What a selection rule can answer instead of a child.
SMALLEST_PRIOR = 1e-30  # A legal move's prior is never zero, which would mark it as illegal.

Node = Any
NODE = np.dtype(
    [
        ("key", np.uint64),
        ("value_sum", np.float64),
        ("weight", np.float64),  # working space for a selection rule
        ("parent", np.int32),
        ("first_child", np.int32),
        ("next_sibling", np.int32),
        ("action", np.int32),  # the move that leads here
        ("prior", np.float32),  # of that move
        ("raw_value", np.float32),
        ("visits", np.int32),  # finished, counting the node's own evaluation
        ("pending", np.int32),  # simulations through here that wait for the network
        ("untried_mass", np.float32),  # the priors of all untried moves
        ("untried", np.int16),  # how many moves have no child yet
        ("legal_count", np.int16),
        ("to_play", np.int16),
        ("proven", np.int16),  # the outcome under best play, or ONGOING while that is unknown
        ("plies", np.int16),  # from a proven node to the end of the game
    ],
    align=True,
)


class Tree(NamedTuple):
    """One tree or, with a leading axis on every array, a batch of them."""

    nodes: Array  # NODE [nodes]
    states: Array  # int16 [nodes, state]
    moves: Array  # int16 [nodes, actions]: the first `untried` of each row count
    priors: Array  # float32 [nodes, actions]: of `moves`. Before opening, logits by action.
    noise: Array  # float32 [actions]: exp of the root's Gumbel noise

    @staticmethod
    def zeros(game: Game, trees: int, nodes: int) -> "Tree":
        return Tree(
            np.zeros((trees, nodes), NODE),
            np.zeros((trees, nodes, len(game.initial())), np.int16),
            np.zeros((trees, nodes, game.actions), np.int16),
            np.zeros((trees, nodes, game.actions), np.float32),
            np.zeros((trees, game.actions), np.float32),
        )

    @staticmethod
    def bytes_needed(game: Game, simulations: int) -> int:
        """By one tree's nodes."""
        return (simulations + 1) * sum(array.nbytes for array in Tree.zeros(game, 1, 1)[:-1])


@core_kernel
def tree_at(trees: Tree, index: int) -> Tree:
    nodes, states, moves, priors, noise = trees
    return Tree(nodes[index], states[index], moves[index], priors[index], noise[index])


@core_kernel
def simulations_started(tree: Tree) -> int:
    """Not counting the root's own evaluation."""
    return tree.nodes[ROOT].visits + tree.nodes[ROOT].pending - 1


@core_kernel
def q_value(node: Node, player: int) -> float:
    """The value of a visited node to the player."""
    if node.proven != ONGOING:
        return player * float(node.proven)
    return player * node.value_sum / node.visits


@core_kernel
def proof_rank(node: Node, player: int) -> int:
    """Orders what is certain: a quick win, a slow win, all else (0), a slow loss, a quick loss."""
    if node.proven == ONGOING:
        return 0
    return player * node.proven * (2**15 - node.plies)


@core_kernel
def best_proof_rank(tree: Tree, index: int) -> int:
    """The best rank among a node's moves. No move of a lower rank is searched or played."""
    node = tree.nodes[index]
    best = 0 if node.untried else -(2**15)
    child = node.first_child
    while child != NO_NODE:
        best = max(best, proof_rank(tree.nodes[child], node.to_play))
        child = tree.nodes[child].next_sibling
    return best


@core_kernel
def next_move(tree: Tree, index: int) -> tuple[int, float]:
    """The untried move that is next in line, and its prior."""
    last = tree.nodes[index].untried - 1
    return tree.moves[index, last], tree.priors[index, last]


@core_kernel
def line_up(tree: Tree, index: int) -> None:
    """Update `untried_mass`, and make the most likely move the next, after any noise."""
    node, moves, priors = tree.nodes[index], tree.moves[index], tree.priors[index]
    best, top, mass = 0, np.float32(0), np.float32(0)
    for place in range(node.untried):
        score = priors[place] * (tree.noise[moves[place]] if index == ROOT else np.float32(1))
        mass += priors[place]
        best, top = (place if score > top else best), max(top, score)
    node.untried_mass, last = mass, max(0, node.untried - 1)
    moves[best], moves[last] = moves[last], moves[best]
    priors[best], priors[last] = priors[last], priors[best]


@core_kernel
def open_node(tree: Tree, index: int) -> None:
    """List the legal moves, which are those with a finite logit, and take their softmax."""
    moves, priors = tree.moves[index], tree.priors[index]
    count, largest, total = np.uint32(0), np.float32(-np.inf), np.float32(0)
    for action in range(len(priors)):
        logit = priors[action]
        moves[count], priors[count] = action, logit
        count += np.uint32(logit > -np.inf)
        largest = max(largest, logit)
    for place in range(count):
        priors[place] = max(np.exp(priors[place] - largest), np.float32(SMALLEST_PRIOR))
        total += priors[place]
    for place in range(count):
        priors[place] /= total


@core_kernel
def add_pending(tree: Tree, leaf: int, change: int) -> None:
    while leaf != NO_NODE:
        tree.nodes[leaf].pending += change
        leaf = tree.nodes[leaf].parent


@core_kernel
def back_up(tree: Tree, leaf: int, value: float) -> None:
    while leaf != NO_NODE:
        node = tree.nodes[leaf]
        node.visits += 1
        node.value_sum += value
        leaf = node.parent


@core_kernel
def prove(tree: Tree, index: int) -> bool:
    """Settle a node if one move is a proven win, or all are proven (Winands et al., 2008)."""
    node = tree.nodes[index]
    best, all_proven = NO_NODE, node.untried == 0
    child = node.first_child
    while child != NO_NODE:
        if tree.nodes[child].proven == ONGOING:
            all_proven = False
        elif best == NO_NODE or (
            proof_rank(tree.nodes[child], node.to_play) > proof_rank(tree.nodes[best], node.to_play)
        ):
            best = child
        child = tree.nodes[child].next_sibling
    if best == NO_NODE or not (all_proven or tree.nodes[best].proven == node.to_play):
        return False
    node.proven = tree.nodes[best].proven
    node.plies = tree.nodes[best].plies + 1
    return True
