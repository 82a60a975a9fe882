"""Where handicap stones go."""

import numpy as np


def most_fixed(size: int) -> int:
    return 0 if size < 7 else 4 if size == 7 or size % 2 == 0 else 9


def fixed_cells(size: int, count: int) -> list[int]:
    """GTP's layout, for up to `most_fixed` stones."""
    near = 3 if size > 11 else 2
    far, middle = size - 1 - near, size // 2
    corners = [(far, near), (near, far), (near, near), (far, far)]
    sides = [(middle, near), (middle, far), (far, middle), (near, middle)]
    centre = [(middle, middle)] if count > 4 and count % 2 else []
    points = (corners + sides)[: count - len(centre)] + centre
    return [row * size + column for row, column in points]


def free_cells(size: int, count: int) -> list[int]:
    """Beyond the fixed points, each stone goes furthest from the others and the edge."""
    chosen = fixed_cells(size, min(count, most_fixed(size)))
    cells = np.stack(np.divmod(np.arange(size**2), size), axis=1)
    room = 2.0 * np.minimum(cells + 1, size - cells).min(1)
    for index in range(count):
        if index == len(chosen):
            chosen.append(int(room.argmax()))
        room = np.minimum(room, np.linalg.norm(cells - cells[chosen[index]], axis=1))
    return chosen
