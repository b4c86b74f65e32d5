def distance(a: str, b: str) -> int:
    previous = list(range(len(b) + 1))
    for i, x in enumerate(a):
        row = [i + 1]
        for j, y in enumerate(b):
            change = previous[j]
            if x != y:
                change += 1
            row.append(min(change, previous[j + 1] + 1, row[j] + 1))
        previous = row
    return previous[len(b)]


def main() -> int:
    return distance("annealing " * 80, "quenching it " * 70)
