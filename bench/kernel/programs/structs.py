import math


class Vec:
    __slots__ = ("x", "y")

    def __init__(self, x: float, y: float) -> None:
        self.x = x
        self.y = y

    def plus(self, other: "Vec") -> "Vec":
        return Vec(self.x + other.x, self.y + other.y)

    def times(self, k: float) -> "Vec":
        return Vec(self.x * k, self.y * k)

    def norm(self) -> float:
        return math.sqrt(self.x * self.x + self.y * self.y)


class Body:
    __slots__ = ("at", "speed")

    def __init__(self, at: Vec) -> None:
        self.at = at
        self.speed = Vec(0.0, 0.0)


def main() -> int:
    bodies = [Body(Vec(float(i % 5), float(i // 5))) for i in range(20)]
    for _ in range(300):
        for p in bodies:
            for q in bodies:
                d = q.at.plus(p.at.times(-1.0))
                r = d.norm() + 1.0
                p.speed = p.speed.plus(d.times(0.01 / (r * r * r)))
        for p in bodies:
            p.at = p.at.plus(p.speed.times(0.01))
    return int(bodies[0].at.norm() * 1e6)
