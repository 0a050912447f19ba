package text

import "strings"

const (
	// maxWordBytes bounds the quadratic comparison. It is the length of the
	// longest name in Kubernetes.
	maxWordBytes = 253
	maxEdits     = 3
)

// Nearest returns the candidate that word is most likely a slip for, ignoring
// case, and false if none is near. Of equally near candidates the first wins.
func Nearest(word string, among []string) (string, bool) {
	if word == "" || len(word) > maxWordBytes {
		return "", false
	}
	typed := []rune(strings.ToLower(word))
	// One edit in three characters, or any short word would be near any other.
	allowed := min(len(typed)/3, maxEdits)
	best, found := "", false
	for _, candidate := range among {
		if len(candidate) > maxWordBytes {
			continue
		}
		meant := []rune(strings.ToLower(candidate))
		if len(meant) > len(typed)+allowed || len(meant) < len(typed)-allowed {
			continue
		}
		if d := distance(typed, meant); d <= allowed {
			best, found, allowed = candidate, true, d-1
		}
	}
	return best, found
}

// distance counts insertions, deletions, substitutions and swaps of neighbours.
func distance(a, b []rune) int {
	older, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, above, row = above, row, older
		row[0] = i + 1
		for j := range b {
			substitute := above[j]
			if a[i] != b[j] {
				substitute++
			}
			row[j+1] = min(substitute, above[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
