package dataset

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/table"
)

// levels numbers the distinct texts of a column, at first as they appear.
type levels struct {
	declared bool     // a flag made this a category, so its spellings are meant
	ordered  bool     // and said that the levels have an order
	order    []string // which, if it gave one

	names []string
	lines []int          // on which each name first appears
	codes map[string]int // by name, and by each other spelling that was met
}

func (l *levels) reset() { l.names, l.lines, l.codes = nil, nil, map[string]int{} }

func (l *levels) code(cell []byte, line int) int {
	code, ok := l.codes[string(cell)]
	if ok {
		return code
	}
	spelling := string(cell)
	name := table.Level(spelling)
	if code, ok = l.codes[name]; !ok {
		code = len(l.names)
		l.names, l.lines, l.codes[name] = append(l.names, name), append(l.lines, line), code
	}
	l.codes[spelling] = code
	return code
}

// settle puts a predictor's levels in their final order, which the order of the rows
// does not change. It returns the new code for each old one.
func (s *Set) settle(p *field) (recode []int, err error) {
	l, name := p.levels, table.Quote(s.file.Columns[p.column].Name)
	if a, b, found := l.lookalikes(); found && !l.declared {
		return nil, s.file.CellErrorf(l.lines[b], p.column, "%s is nearly the %s of line %d; spell them alike, or keep them apart with --categorical %s",
			table.Quote(l.names[b]), table.Quote(l.names[a]), l.lines[a], name)
	}
	sorted := slices.Clone(l.names)
	switch {
	case l.order != nil:
		sorted = sorted[:0]
		for _, level := range l.order {
			if level = table.Level(strings.TrimSpace(level)); slices.Contains(sorted, level) {
				return nil, fmt.Errorf("--ordered lists the level %s of %s twice", table.Quote(level), name)
			}
			sorted = append(sorted, level)
		}
	case l.ordered && sortByScale(sorted):
	case l.ordered && slices.ContainsFunc(sorted, func(level string) bool { return len(level) > 1 && !leadingNumber.MatchString(level) }):
		return nil, s.file.Errorf(0, "the order of the levels of %s is not known; give it, lowest first, as in --ordered %s",
			name, table.Quote(s.file.Columns[p.column].Name+"="+strings.Join(sorted, ":")))
	default:
		sortNaturally(sorted)
	}
	if l.ordered && l.order == nil {
		s.note("The levels of %s are in the order %s.", name, table.List(sorted))
	}

	place := make(map[string]int, len(sorted))
	for code, level := range sorted {
		place[level] = code
	}
	for old, level := range l.names {
		code, listed := place[level]
		if !listed {
			return nil, s.file.CellErrorf(l.lines[old], p.column, "--ordered does not list %s; %s", table.Quote(level), table.Suggest(level, sorted))
		}
		recode = append(recode, code)
	}
	for spelling, old := range l.codes {
		l.codes[spelling] = recode[old]
	}
	l.names = sorted
	return recode, nil
}

// lookalikes finds two levels that differ only as slips of typing do: in letter case,
// spaces, the width of letters or a full stop. Genotypes differ so too, so they
// can't just be merged.
func (l *levels) lookalikes() (a, b int, found bool) {
	first := map[string]int{}
	for b, name := range l.names {
		key := strings.TrimSuffix(strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(name))), " "), ".")
		if a, seen := first[key]; seen {
			return a, b, true
		}
		first[key] = b
	}
	return 0, 0, false
}

// scales are the usual ordered answers, lowest first; a slash joins synonyms.
var scales = []string{
	"none verylow/lowest low/lo medium/mid/med/middle/moderate/normal/average high/hi veryhigh/highest",
	"xxs xs/tiny s/small m/medium/mid l/large/big xl/huge xxl",
	"verypoor/verybad poor/bad fair/ok/average good verygood excellent",
	"stronglydisagree disagree neutral agree stronglyagree",
	"never rarely/seldom sometimes often/usually always",
	"none mild moderate severe",
	"no/false yes/true",
	"jan/january feb/february mar/march apr/april may jun/june jul/july aug/august sep/september oct/october nov/november dec/december",
	"mon/monday tue/tuesday wed/wednesday thu/thursday fri/friday sat/saturday sun/sunday",
}

// sortByScale sorts names if one of the scales has them all.
func sortByScale(names []string) bool {
	for _, scale := range scales {
		rank := map[string]int{}
		for i, step := range strings.Fields(scale) {
			for word := range strings.SplitSeq(step, "/") {
				rank[word] = i + 1
			}
		}
		if !slices.ContainsFunc(names, func(name string) bool { return rank[table.Fold(name)] == 0 }) {
			slices.SortFunc(names, func(a, b string) int { return cmp.Or(rank[table.Fold(a)]-rank[table.Fold(b)], cmp.Compare(a, b)) })
			return true
		}
	}
	return false
}

var leadingNumber = regexp.MustCompile(`^([^\d<>-]*)([<>]?)[= ]*(-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?)`)

// sortNaturally sorts by the text before the first number and then by that number's
// value, as in Q2, Q10 or <18, 18-64, >64.
func sortNaturally(names []string) {
	type key struct {
		prefix string
		value  float64
		side   int
	}
	keys := make(map[string]key, len(names))
	for _, name := range names {
		keys[name] = key{prefix: name}
		if m := leadingNumber.FindStringSubmatch(name); m != nil {
			value, _ := strconv.ParseFloat(strings.Replace(m[3], ",", ".", 1), 64) // out of range sorts as ±Inf
			keys[name] = key{m[1], value, strings.Count(m[2], ">") - strings.Count(m[2], "<")}
		}
	}
	slices.SortFunc(names, func(a, b string) int {
		ka, kb := keys[a], keys[b]
		return cmp.Or(cmp.Compare(ka.prefix, kb.prefix), cmp.Compare(ka.value, kb.value), ka.side-kb.side, cmp.Compare(a, b))
	})
}
