"""Go and Komi the slow and obvious way: a board is a dict, and every question is a flood fill."""

from itertools import product

from multigame.rules.state import BLACK, EMPTY, ONGOING, WHITE


def sign(number):
    return (number > 0) - (number < 0)


def region(board, start):
    """The points of one colour that are joined to `start`, and the points that border them."""
    inside, border, frontier = {start}, set(), [start]
    while frontier:
        row, column = frontier.pop()
        for point in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
            if point in board and board[point] != board[start]:
                border.add(point)
            elif point in board and point not in inside:
                inside.add(point)
                frontier.append(point)
    return inside, border


def liberties(board, stone):
    return sum(board[point] == EMPTY for point in region(board, stone)[1])


def placed(board, point, player):
    """The board after a stone and its captures, or None if the point is taken or it is suicide."""
    if board[point] != EMPTY:
        return None
    board = board | {point: player}
    dead = [each for each in board if board[each] == -player and not liberties(board, each)]
    board |= dict.fromkeys(dead, EMPTY)
    return board if liberties(board, point) else None


def owners(board):
    touched = ({board[each] for each in region(board, point)[1]} for point in board)
    return [stone or sum(colours) for stone, colours in zip(board.values(), touched, strict=True)]


class PlainCaptures:
    def __init__(self, game):
        self.game, self.to_play = game, BLACK
        self.points = list(product(range(game.rows), range(game.columns)))
        self.board = dict.fromkeys(self.points, EMPTY)

    def placements(self, player):
        boards = enumerate(placed(self.board, point, player) for point in self.points)
        return {action: board for action, board in boards if board}


class PlainGo(PlainCaptures):
    def __init__(self, game):
        super().__init__(game)
        self.pass_action, self.moves, self.boards = len(self.points), [], [self.board]

    def legal(self):
        options = self.placements(self.to_play)
        return [each for each in options if options[each] not in self.boards] + [self.pass_action]

    def play(self, action):
        if action != self.pass_action:
            self.board = placed(self.board, self.points[action], self.to_play)
        self.boards.append(self.board)
        self.moves.append(action)
        self.to_play *= -1
        over = self.moves[-2:] == [self.pass_action] * 2 or len(self.moves) == self.game.max_moves
        return sign(self.score()) if over else ONGOING

    def score(self):
        return sum(owners(self.board)) - self.game.komi


class PlainKomi(PlainCaptures):
    def __init__(self, game):
        super().__init__(game)
        self.captures = {BLACK: 0, WHITE: 0}

    def legal(self):
        return list(self.placements(self.to_play))

    def play(self, action):
        player, before = self.to_play, self.board
        self.board = placed(before, self.points[action], player)
        self.captures[player] += sum(before[each] and not self.board[each] for each in before)
        self.to_play *= -1
        if self.captures[player] >= self.game.k:
            return player
        if self.placements(BLACK) and self.placements(WHITE):
            return ONGOING
        return sign(self.score())

    def score(self):
        return self.captures[BLACK] - self.captures[WHITE]
