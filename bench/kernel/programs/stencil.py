def main() -> int:
    n = 200
    a = [[100.0] + [0.0] * (n - 1) for _ in range(n)]
    b = [row[:] for row in a]
    for _ in range(30):
        for i in range(1, n - 1):
            for j in range(1, n - 1):
                b[i][j] = 0.25 * (a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1])
        a, b = b, a
    return int(a[n // 2][3] * 1e6)
