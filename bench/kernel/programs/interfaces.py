from typing import Protocol


class Expr(Protocol):
    def at(self, x: float) -> float: ...


class Variable:
    def at(self, x: float) -> float:
        return x


class Scaled:
    def __init__(self, by: float, inner: Expr) -> None:
        self.by, self.inner = by, inner

    def at(self, x: float) -> float:
        return self.by * self.inner.at(x)


class Sum:
    def __init__(self, left: Expr, right: Expr) -> None:
        self.left, self.right = left, right

    def at(self, x: float) -> float:
        return self.left.at(x) + self.right.at(x + 1.0)


def grow(depth: int) -> Expr:
    if depth == 0:
        return Variable()
    return Sum(Scaled(0.5, grow(depth - 1)), grow(depth - 1))


def main() -> int:
    tree, total = grow(10), 0.0
    for x in range(400):
        total += tree.at(float(x))
    return int(total)
