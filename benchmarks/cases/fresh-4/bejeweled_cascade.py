"""After Bejeweled: the opening board on which the hinted move sets off a very long cascade."""

SIZE = 8
COLOURS = 7
GOAL = 9


def new_board(rng):
    board = [[None] * SIZE for _ in range(SIZE)]
    for y in range(SIZE):
        for x in range(SIZE):
            while True:
                gem = rng.rand() % COLOURS
                if x >= 2 and board[y][x - 1] == board[y][x - 2] == gem:
                    continue
                if y >= 2 and board[y - 1][x] == board[y - 2][x] == gem:
                    continue
                break
            board[y][x] = gem
    return board


def matches(board):
    found = set()
    for a in range(SIZE):
        for b in range(SIZE - 2):
            if board[a][b] == board[a][b + 1] == board[a][b + 2]:
                found.update([(b, a), (b + 1, a), (b + 2, a)])
            if board[b][a] == board[b + 1][a] == board[b + 2][a]:
                found.update([(a, b), (a, b + 1), (a, b + 2)])
    return found


def play_hint(board):
    # the hint is the lowest sideways swap that makes a match
    for row in reversed(board):
        for x in range(SIZE - 1):
            row[x], row[x + 1] = row[x + 1], row[x]
            if matches(board):
                return True
            row[x], row[x + 1] = row[x + 1], row[x]
    return False


def keep(rng):
    board = new_board(rng)
    if not play_hint(board):
        return False
    chain = 0
    while gone := matches(board):
        chain += 1
        for x in range(SIZE):
            column = [board[y][x] for y in range(SIZE) if (x, y) not in gone]
            while len(column) < SIZE:
                column.insert(0, rng.rand() % COLOURS)
            for y, gem in enumerate(column):
                board[y][x] = gem
    return chain >= GOAL
