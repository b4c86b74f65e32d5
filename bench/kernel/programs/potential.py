import math


def cost(members: list[int], on: list[bool]) -> float:
    weight = 0.0
    for i, site in enumerate(members):
        if on[i]:
            weight += site % 7 + 1
    return math.sqrt(weight)


def main() -> int:
    members, on, total = [3 * i for i in range(16)], [False] * 16, 0.0
    for step in range(200000):
        on[step * step % 13] = not on[step * step % 13]
        total += cost(members, on)
    return int(total)
