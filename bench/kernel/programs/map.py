def main() -> int:
    counts: dict[int, int] = {}
    total = 0
    for i in range(1000000):
        key = i * 7919 % 10007
        counts[key] = counts.get(key, 0) + 1
    for i in range(500000):
        count = counts.get(i % 20000)
        if count is not None:
            total += count
    return total
