"""After Dungeon Crawl Stone Soup: a dug-out cave whose altar is a very long walk from the stairs."""
from collections import deque

W, H = 20, 14
GOAL = 42
DIRS = [(1, 0), (-1, 0), (0, 1), (0, -1)]


def dig(rng):
    grid = [["#"] * W for _ in range(H)]
    x, y = W // 2, H // 2
    grid[y][x] = "<"
    for tunnel in range(24):
        dx, dy = DIRS[rng.randi() % 4]
        for step in range(rng.randi_range(2, 5)):
            if not (0 < x + dx < W - 1 and 0 < y + dy < H - 1):
                break
            x += dx
            y += dy
            if grid[y][x] == "#":
                grid[y][x] = "~" if rng.randi() % 16 == 0 else "."
    if grid[y][x] == ".":
        grid[y][x] = "_"
    return grid


def walk_to_altar(grid):
    start = (W // 2, H // 2)
    dist = {start: 0}
    todo = deque([start])
    while todo:
        x, y = todo.popleft()
        if grid[y][x] == "_":
            return dist[x, y]
        for dx, dy in DIRS:
            nx, ny = x + dx, y + dy
            if grid[ny][nx] in "#~" or (nx, ny) in dist:
                continue
            dist[nx, ny] = dist[x, y] + 1
            todo.append((nx, ny))
    return None


def keep(rng):
    grid = dig(rng)
    if sum(row.count("~") for row in grid) < 2:  # a merfolk wants some water
        return False
    steps = walk_to_altar(grid)
    return steps is not None and steps >= GOAL
