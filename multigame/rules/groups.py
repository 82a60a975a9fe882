"""Groups of stones, their liberties and their capture, as in Go.

Three layers are kept up to date move by move. A group is named by one of its cells.
"""

import numpy as np

from multigame.rules.jit import core_kernel, kernel
from multigame.rules.state import (
    BLACK,
    COLUMNS,
    EMPTY,
    OFF_BOARD,
    ROWS,
    TO_PLAY,
    WHITE,
    Array,
    State,
    cell_count,
    coordinates,
    layer,
)

GROUP = 1  # At each stone: its group.
NEXT_STONE = 2  # At each stone: the next in a ring through its group.
LIBERTIES = 3  # At each stone: its group's count of liberties. At an empty cell: 0.
LAYERS = 4
LIBERTY_PLANES = ("liberties_1", "liberties_2", "liberties_3")
NO_GROUP = -1

Four = tuple[int, int, int, int]


@core_kernel
def neighbours(state: State, cell: int) -> Four:
    """The cells above, left, right and below, each of which may be OFF_BOARD."""
    row, column = coordinates(state, cell)
    return (
        cell - state[COLUMNS] if row > 0 else OFF_BOARD,
        cell - 1 if column > 0 else OFF_BOARD,
        cell + 1 if column < state[COLUMNS] - 1 else OFF_BOARD,
        cell + state[COLUMNS] if row < state[ROWS] - 1 else OFF_BOARD,
    )


@core_kernel
def _group_of(state: State, cell: int, player: int) -> int:
    if cell == OFF_BOARD or state[cell] != player:
        return NO_GROUP
    return state[GROUP * cell_count(state) + cell]


@core_kernel
def adjacent_groups(state: State, cell: int, player: int) -> Four:
    """The player's groups next to a cell, each once, padded with NO_GROUP."""
    up, left, right, down = neighbours(state, cell)
    a, b = _group_of(state, up, player), _group_of(state, left, player)
    c, d = _group_of(state, right, player), _group_of(state, down, player)
    return (
        a,
        NO_GROUP if b == a else b,
        NO_GROUP if c in (a, b) else c,
        NO_GROUP if d in (a, b, c) else d,
    )


@core_kernel
def _gives_breath(stone: int, liberties: int, player: int) -> bool:
    """Whether a stone next to this cell lives: by a liberty, a safe friend or a capture."""
    return (stone == -player) == (liberties == 1)


@core_kernel
def can_place(state: State, cell: int, player: int) -> bool:
    """Whether the cell is empty, and a stone there would have a liberty after its captures."""
    if state[cell] != EMPTY:
        return False
    liberties = layer(state, LIBERTIES)
    for other in neighbours(state, cell):
        if other != OFF_BOARD and _gives_breath(state[other], liberties[other], player):
            return True
    return False


@core_kernel
def _mark_breath(state: State, mask: Array, step: int) -> None:
    """Also mark every cell whose neighbour, `step` cells on, gives the mover breath."""
    cells, player = cell_count(state), state[TO_PLAY]
    marked = mask[max(0, -step) : cells - max(0, step)]
    stones, liberties = state[max(0, step) :], layer(state, LIBERTIES)[max(0, step) :]
    for index in range(len(marked)):
        marked[index] |= _gives_breath(stones[index], liberties[index], player)


@core_kernel
def mark_placements(state: State, mask: Array) -> None:
    """`can_place` for the mover on every cell, in sweeps that the compiler vectorises."""
    columns, player, liberties = state[COLUMNS], state[TO_PLAY], layer(state, LIBERTIES)
    if columns > 1:
        _mark_breath(state, mask, 1)
        _mark_breath(state, mask, -1)
        for first in range(0, len(liberties), columns):  # Those sweeps wrapped around the edges.
            for end, inner in ((first, first + 1), (first + columns - 1, first + columns - 2)):
                mask[end] = _gives_breath(state[inner], liberties[inner], player)
    _mark_breath(state, mask, columns)
    _mark_breath(state, mask, -columns)
    for cell in range(len(liberties)):
        mask[cell] &= state[cell] == EMPTY


@core_kernel
def place(state: State, cell: int, player: int) -> int:
    """Put down a stone that `can_place` allows, and return how many it captures."""
    group, liberties = layer(state, GROUP), layer(state, LIBERTIES)
    friends = adjacent_groups(state, cell, player)
    state[cell] = player
    group[cell] = cell
    layer(state, NEXT_STONE)[cell] = cell
    liberties[cell] = 0
    for other in neighbours(state, cell):
        if other != OFF_BOARD and state[other] == EMPTY:
            liberties[cell] += 1
    for friend in friends:
        if friend != NO_GROUP:
            liberties[friend] -= 1
            _merge(state, group[cell], friend)
    captured = 0
    for enemy in adjacent_groups(state, cell, -player):
        if enemy != NO_GROUP:
            liberties[enemy] -= 1
            if liberties[enemy] == 0:
                captured += _remove(state, enemy)
    # So far only the cells that name groups have been kept right.
    for each in range(len(liberties)):
        liberties[each] = liberties[np.uint16(group[each])]
    for each in range(len(liberties)):
        liberties[each] *= state[each] != EMPTY
    return captured


@core_kernel
def fill(state: State, board: Array) -> bool:
    """Put a board's stones on an empty one. False if a group of them has no liberty."""
    for cell, stone in enumerate(board):
        if stone != EMPTY and (not can_place(state, cell, stone) or place(state, cell, stone)):
            return False
    return True


@core_kernel
def _merge(state: State, absorbed: int, kept: int) -> None:
    """Move stones over one by one, so that a liberty counts only for the first to touch it."""
    group, next_stone = layer(state, GROUP), layer(state, NEXT_STONE)
    stone = absorbed
    while group[stone] != kept:
        for other in neighbours(state, stone):
            is_liberty = other != OFF_BOARD and state[other] == EMPTY
            if is_liberty and kept not in adjacent_groups(state, other, state[kept]):
                layer(state, LIBERTIES)[kept] += 1
        group[stone] = kept
        stone = next_stone[stone]
    next_stone[absorbed], next_stone[kept] = next_stone[kept], next_stone[absorbed]


@core_kernel
def _remove(state: State, group: int) -> int:
    captor, stone, count = -state[group], group, 0
    while state[stone] != EMPTY:
        state[stone] = EMPTY
        count += 1
        for freed in adjacent_groups(state, stone, captor):
            if freed != NO_GROUP:
                layer(state, LIBERTIES)[freed] += 1
        stone = layer(state, NEXT_STONE)[stone]
    return count


@core_kernel
def last_liberty(state: State, group: int) -> int:
    """The one liberty of a group in atari."""
    stone = group
    while True:
        for other in neighbours(state, stone):
            if other != OFF_BOARD and state[other] == EMPTY:
                return other
        stone = layer(state, NEXT_STONE)[stone]


@core_kernel
def mark_liberties(state: State, planes: Array) -> None:
    """Fill LIBERTY_PLANES: stones of either colour with exactly one, two and three liberties."""
    liberties = layer(state, LIBERTIES)
    for index in range(len(LIBERTY_PLANES)):
        for cell in range(len(liberties)):
            planes[index, cell] = liberties[cell] == index + 1


@kernel
def area(state: State) -> Array:
    """The owner of each cell: its stone, or the only colour that its empty region touches."""
    owner = np.zeros(cell_count(state), np.int8)
    for player in (BLACK, WHITE):
        reached = layer(state, 0) == player
        frontier = list(np.flatnonzero(reached))
        while frontier:
            cell = frontier.pop()
            owner[cell] += player
            for other in neighbours(state, cell):
                if other != OFF_BOARD and state[other] == EMPTY and not reached[other]:
                    reached[other] = True
                    frontier.append(other)
    return owner
