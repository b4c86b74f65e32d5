from collections import deque


def main() -> int:
    n = 300
    steps = {(0, 0): 0}
    queue = deque([(0, 0)])
    while queue:
        p = queue.popleft()
        for dy, dx in ((0, 1), (1, 0), (0, -1), (-1, 0)):
            y, x = p[0] + dy, p[1] + dx
            if y < 0 or y >= n or x < 0 or x >= n or (y % 4 == 2 and (x + y) % 9 != 0):
                continue
            q = (y, x)
            if q not in steps:
                steps[q] = steps[p] + 1
                queue.append(q)
    return steps[n - 1, n - 1] + len(steps)
