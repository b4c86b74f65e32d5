package grammar

import "strings"

// Closest returns the candidate that name most likely misspells, or "" when none is near.
// Letter case is free, and every three characters of the name allow one edit. Ties go to the first in sorted order.
func Closest(name string, candidates []string) string {
	word := []rune(strings.ToLower(name))
	best, least := "", min(len(word)/3, 3)
	for _, candidate := range candidates {
		other := []rune(strings.ToLower(candidate))
		if candidate == name || max(len(word)-len(other), len(other)-len(word)) > least {
			continue
		}
		if d := editDistance(word, other); d < least || d == least && (best == "" || candidate < best) {
			best, least = candidate, d
		}
	}
	return best
}

// editDistance counts insertions, deletions, replacements and swaps of neighbours.
func editDistance(a, b []rune) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, last, row = last, row, older
		row[0] = i + 1
		for j := range b {
			replace := last[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
