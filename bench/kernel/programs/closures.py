import math
from collections.abc import Callable


def generator(state: int) -> Callable[[], float]:
    def uniform() -> float:
        nonlocal state
        state = state * 16807 % 2147483647
        return state / 2147483647

    return uniform


def anneal(spins: list[int], uniform: Callable[[], float]) -> int:
    n, flips = len(spins), 0
    for _ in range(500000):
        i = int(uniform() * n)
        rise = 2 * spins[i] * (spins[(i + 1) % n] + spins[(i + n - 1) % n])
        if rise <= 0 or uniform() < math.exp(-0.5 * rise):
            spins[i] = -spins[i]
            flips += 1
    return flips


def main() -> int:
    return anneal([1] * 1000, generator(1))
