"""One simulation: descend the tree, add a leaf, have it evaluated, and back its value up."""

from typing import NamedTuple

import numpy as np

from multigame.rules import draws
from multigame.rules.history import History, Inputs, Scratch, copy, find_legal, observe
from multigame.rules.jit import core_kernel
from multigame.rules.kernels import Kernels
from multigame.rules.state import ONGOING, TO_PLAY, Array
from multigame.search import gumbel, puct
from multigame.search.cache import Cache, key_of, slot_of, store
from multigame.search.rollout import play_out
from multigame.search.settings import GUMBEL, PUCT, UCT, Settings
from multigame.search.tree import (
    NO_NODE,
    ROOT,
    UNTRIED,
    WAIT,
    Tree,
    add_pending,
    back_up,
    line_up,
    next_move,
    open_node,
    prove,
    simulations_started,
    tree_at,
)

LEAF = np.dtype([("key", np.uint64), ("tree", np.int32), ("node", np.int32)])


class Batch(NamedTuple):
    """Leaves on their way to the network, and its answers."""

    leaves: Array  # LEAF [rows]
    inputs: Inputs
    logits: Array  # float32 [rows, actions]
    values: Array  # float32 [rows], to the mover


class Workspace(NamedTuple):
    trees: Tree
    batch: Batch
    cache: Cache
    scratch: Scratch


@core_kernel
def move_seed(history: History, seeds: Array, game: int) -> np.uint64:
    # The complement keeps these apart from the draws of a game's random opening.
    return draws.derive(~seeds[game], history.lengths[game])


@core_kernel
def _select(tree: Tree, index: int, settings: Settings) -> int:
    if settings.rule == PUCT:
        return puct.select_puct(tree, index, settings)
    if settings.rule == UCT:
        return puct.select_uct(tree, index)
    if index == ROOT:
        return gumbel.select_root(tree, settings)
    return gumbel.select_inner(tree, index, settings)


@core_kernel
def _start_node(kernels: Kernels, tree: Tree, index: int, parent: int) -> None:
    node = tree.nodes[index]
    node.parent = parent
    node.first_child = NO_NODE
    node.visits = node.pending = node.plies = 0
    node.value_sum = 0.0
    node.to_play = tree.states[index, TO_PLAY]
    node.proven = kernels.outcome(tree.states[index])


@core_kernel
def _add_child(kernels: Kernels, tree: Tree, parent: int) -> int:
    index = simulations_started(tree) + 1
    node, above = tree.nodes[index], tree.nodes[parent]
    node.action, node.prior = next_move(tree, parent)
    node.next_sibling = above.first_child
    above.first_child = index
    above.untried -= 1
    line_up(tree, parent)
    copy(tree.states[parent], tree.states[index])
    kernels.play(tree.states[index], np.int64(node.action))
    _start_node(kernels, tree, index, parent)
    return index


@core_kernel
def _descend(kernels: Kernels, tree: Tree, settings: Settings) -> int:
    """A new leaf, a proven node, or WAIT if the way down depends on a pending leaf."""
    if simulations_started(tree) < 0:
        return ROOT
    if tree.nodes[ROOT].visits == 0:
        return WAIT
    index = np.int64(ROOT).item()
    while index != WAIT and tree.nodes[index].proven == ONGOING:
        if index != ROOT and tree.nodes[index].first_child == NO_NODE:
            open_node(tree, index)
            line_up(tree, index)
            return _add_child(kernels, tree, index)
        choice = _select(tree, index, settings)
        if choice == UNTRIED:
            return _add_child(kernels, tree, index)
        index = choice
    return index


@core_kernel
def _mark_legal(
    kernels: Kernels, tree: Tree, leaf: int, history: History, game: int, scratch: Scratch
) -> None:
    """Put the leaf's legal moves in `scratch.legal` and as logits of 0 in `tree.priors`."""
    legal, keys, node = scratch.legal, scratch.keys, tree.nodes[leaf]
    find_legal(kernels, tree.states[leaf], history, game, legal, keys)
    if history.keys.size:
        node.key = keys[-1]
        above = leaf
        while above != ROOT:
            repeated = tree.nodes[above].key
            for action in range(len(legal) - 1):
                legal[action] &= keys[action] != repeated
            above = tree.nodes[above].parent
    count, logits = 0, tree.priors[leaf]
    for action in range(len(legal)):
        logits[action] = np.float32(0 if legal[action] else -np.inf)
        count += legal[action]
    if count == 0:
        raise ValueError("The game's rules give no legal move in a live position.")
    node.legal_count = node.untried = count


@core_kernel
def _expand(
    kernels: Kernels,
    tree: Tree,
    leaf: int,
    logits: Array,
    value: float,
    scratch: Scratch,
    seed: int,
    settings: Settings,
) -> None:
    """Take in a leaf's evaluation. `value` is to its mover."""
    node, masked = tree.nodes[leaf], tree.priors[leaf]
    for action in range(len(masked)):
        masked[action] += logits[action]
    if leaf == ROOT:
        open_node(tree, ROOT)
        tree.noise[:] = 1
        if settings.explore and settings.rule == GUMBEL:
            gumbel.draw_noise(tree, seed)
        elif settings.explore and settings.rule == PUCT:
            puct.add_dirichlet_noise(tree, seed, settings)
        line_up(tree, ROOT)
    node.raw_value = node.to_play * value
    if settings.rollout_share:
        state, leaf_seed = tree.states[leaf], draws.derive(seed, leaf)
        end = play_out(kernels, state, scratch, leaf_seed, settings.max_moves)
        node.raw_value += settings.rollout_share * (end - node.raw_value)
    back_up(tree, leaf, np.float64(node.raw_value))


@core_kernel
def _gather(
    kernels: Kernels,
    work: Workspace,
    history: History,
    game: int,
    seed: int,
    settings: Settings,
    row: int,
) -> int:
    """Simulate in one tree until it is done or needs the network. Returns the next free row."""
    tree, batch, cache = tree_at(work.trees, game), work.batch, work.cache
    root = tree.nodes[ROOT]
    while (
        simulations_started(tree) < settings.simulations
        and root.proven == ONGOING
        and root.pending < settings.pending_leaves
    ):
        leaf = _descend(kernels, tree, settings)
        if leaf == WAIT:
            break
        node = tree.nodes[leaf]
        if node.proven != ONGOING:
            back_up(tree, leaf, np.float64(node.proven))
            while node.parent != NO_NODE and prove(tree, np.int64(node.parent)):
                node = tree.nodes[node.parent]
            continue

        _mark_legal(kernels, tree, leaf, history, game, work.scratch)
        if settings.rule == UCT:
            # Small random logits put the untried moves in a random order.
            logits, value = batch.logits[row], np.float32(0)
            for action in range(len(logits)):
                logits[action] = draws.uniform(~draws.derive(seed, leaf), action) / 1024
        else:
            observe(kernels, tree.states[leaf], work.scratch.legal, batch.inputs, row)
            key = key_of(cache, batch.inputs, row)
            slot = slot_of(cache, key)
            if cache.keys[slot] != key:
                waiting = batch.leaves[row]
                waiting.key, waiting.tree, waiting.node = key, game, leaf
                add_pending(tree, leaf, 1)
                row += 1
                continue
            logits, value = cache.logits[slot], cache.values[slot]
        _expand(kernels, tree, leaf, logits, value, work.scratch, seed, settings)
    return row


@core_kernel
def advance(
    kernels: Kernels,
    work: Workspace,
    history: History,
    seeds: Array,
    settings: Settings,
    answered: int,
) -> int:
    """Take in the batch's first `answered` rows, then refill it. Returns the rows to evaluate.

    With no rows answered, this begins a search of every game in `history`.
    """
    batch = work.batch
    for row in range(answered):
        waiting = batch.leaves[row]
        game, leaf = np.int64(waiting.tree), np.int64(waiting.node)
        tree, seed = tree_at(work.trees, game), move_seed(history, seeds, game)
        store(work.cache, waiting.key, batch.logits[row], batch.values[row])
        add_pending(tree, leaf, -1)
        logits, value = batch.logits[row], batch.values[row]
        _expand(kernels, tree, leaf, logits, value, work.scratch, seed, settings)
    rows = np.int64(0)
    for index in range(len(seeds)):
        if answered == 0:
            copy(history.states[index], work.trees.states[index, ROOT])
            _start_node(kernels, tree_at(work.trees, index), ROOT, NO_NODE)
        seed = move_seed(history, seeds, index)
        rows = _gather(kernels, work, history, index, seed, settings, rows)
    return rows.item()
