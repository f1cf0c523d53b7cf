package table

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Fold returns what is left of a name without its letter case, spaces and the
// punctuation that stands in for spaces: "Unit Price", unit_price and Unit.Price agree.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '.' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(name))
}

// Lookup returns the places of the columns with that name or, if there is none,
// of those that agree with it once folded.
func (f *File) Lookup(name string) []int {
	if f.exact == nil {
		f.exact, f.folded = map[string][]int{}, map[string][]int{}
		for j, col := range f.Columns {
			f.exact[col.Name] = append(f.exact[col.Name], j)
			f.folded[Fold(col.Name)] = append(f.folded[Fold(col.Name)], j)
		}
	}
	if found := f.exact[strings.TrimSpace(name)]; found != nil {
		return found
	}
	return f.folded[Fold(name)]
}

// Find returns the place of the one column that [File.Lookup] finds.
func (f *File) Find(name string) (int, error) {
	switch found := f.Lookup(name); len(found) {
	case 1:
		return found[0], nil
	case 0:
		names := make([]string, len(f.Columns))
		for j, col := range f.Columns {
			names[j] = col.Name
		}
		return 0, f.Errorf(0, "no column is named %s; %s", Quote(name), Suggest(name, names))
	default:
		return 0, f.Errorf(0, "columns %d and %d are both named %s; rename one", found[0]+1, found[1]+1, Quote(name))
	}
}

// Suggest returns the end of a message about a name that is not among known: the
// nearest of them, and if that is not close, the first few as well.
func Suggest(name string, known []string) string {
	if len(known) == 0 {
		return "there are none"
	}
	typed := []rune(Fold(name))
	nearest, least := "", -1
	for _, candidate := range known {
		if d := distance(typed, []rune(Fold(candidate))); least < 0 || d < least {
			nearest, least = candidate, d
		}
	}
	if 2*least <= len(typed) {
		return fmt.Sprintf("did you mean %s?", Quote(nearest))
	}
	return fmt.Sprintf("the nearest is %s, of %s", Quote(nearest), List(known))
}

// List returns the first few names, quoted, for a message.
func List(names []string) string {
	const shown = 12
	var quoted []string
	for _, name := range names[:min(len(names), shown)] {
		quoted = append(quoted, Quote(name))
	}
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(names)-shown)
	}
	return strings.Join(quoted, ", ")
}

// distance counts the insertions, deletions, changes and swaps of neighbours that
// turn the start of a into the start of b.
func distance(a, b []rune) int {
	const longest = 64
	a, b = a[:min(len(a), longest)], b[:min(len(b), longest)]
	var older, old, row [longest + 1]int
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, old, row[0] = old, row, i+1
		for j := range b {
			change := old[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
