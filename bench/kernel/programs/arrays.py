import math


def main() -> int:
    n, total = 600, 0.0
    photo = [[0.0] * n for _ in range(n)]
    weights = [[0.0] * n for _ in range(n)]
    for y in range(n):
        for x in range(n):
            photo[y][x] = float(x * y % 256)
    for y in range(n):
        for x in range(n - 1):
            d = photo[y][x] - photo[y][x + 1]
            weights[y][x] = math.exp(-d * d / 1000)
            total += weights[y][x]
    return int(total)
