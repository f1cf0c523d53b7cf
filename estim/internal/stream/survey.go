package stream

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/sample"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// MaxGroups is as far as a [Survey] counts groups.
const MaxGroups = 1 << 20

// A Survey is what one pass shows of a table.
type Survey struct {
	Layout
	Tally
	Groups int64 // at most MaxGroups

	// Sample starts with Random rows that were drawn uniformly, in the table's order.
	// Rows follow that show what those missed: a level, or that a column or the target varies.
	Sample *sample.Sample
	Random int
	Places []int64 // of the sample's rows in the table
}

type row struct {
	x         []float64
	y, weight float64
	group     int
	place     int64
}

type surveyor struct {
	Survey
	size     int
	rng      *rand.Rand
	target   string
	weighted bool
	first    row
	other    *row // the first whose target differs from first's
	drawn    []row
	shown    [][]*row // for each column, the first row with each trait
	spare    int      // how many more such rows may be kept
	groups   map[int]struct{}
}

// Take surveys the batches. size gives the number of rows to draw from a table of
// that many columns. The draw depends on the seed, and not on how the batches are cut.
func Take(ctx context.Context, batches iter.Seq2[estim.Data, error], size func(columns int) int, seed uint64) (*Survey, error) {
	v := &surveyor{rng: rand.New(rand.NewPCG(seed, 0x73616d706c65)), groups: map[int]struct{}{}}
	err := Each(ctx, batches, &v.Layout, func(s *sample.Sample, before int64) error {
		if v.shown == nil {
			v.size, v.target, v.shown = size(s.P), s.Target, make([][]*row, s.P)
			v.spare = v.size
		}
		v.weighted = v.weighted || s.Weights != nil
		err := v.read(ctx, s, before)
		v.Count(s)
		return err
	})
	if err != nil {
		return nil, err
	}
	if v.Rows == 0 {
		return nil, fmt.Errorf("%w: no row has a weight above zero", estim.ErrTooFewRows)
	}
	return v.finish(ctx)
}

func (v *surveyor) read(ctx context.Context, s *sample.Sample, before int64) error {
	var watched []int // the columns that may yet show something new
	for j, col := range v.Columns {
		v.shown[j] = append(v.shown[j], make([]*row, max(1, len(col.Levels))-len(v.shown[j]))...)
		if len(col.Levels) > 0 || v.shown[j][0] == nil {
			watched = append(watched, j)
		}
	}
	for i := range s.N {
		if i%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		r := row{x: s.X.Row(i), y: s.Y[i], weight: s.Weight(i), place: before + int64(s.Origin(i))}
		if v.Grouped {
			if r.group = s.Groups[i]; len(v.groups) < MaxGroups {
				v.groups[r.group] = struct{}{}
			}
		}
		if len(v.drawn) == 0 {
			v.first = r.copyTo(nil)
		}
		if v.other == nil && r.y != v.first.y {
			v.other = new(r.copyTo(nil))
		}
		v.watch(r, watched)
		// Reservoir sampling: row t takes a place with probability size/(t+1).
		if len(v.drawn) < v.size {
			v.drawn = append(v.drawn, r.copyTo(nil))
		} else if at := v.rng.Int64N(v.Rows + int64(i) + 1); at < int64(v.size) {
			v.drawn[at] = r.copyTo(v.drawn[at].x)
		}
	}
	return nil
}

func (r row) copyTo(x []float64) row {
	r.x = append(x[:0], r.x...)
	return r
}

func (v *surveyor) watch(r row, columns []int) {
	var kept *row
	for _, j := range columns {
		t, ok := v.trait(j, r.x, v.first.x)
		if !ok || v.shown[j][t] != nil || v.spare == 0 {
			continue
		}
		if kept == nil {
			kept, v.spare = new(r.copyTo(nil)), v.spare-1
		}
		v.shown[j][t] = kept
	}
}

// trait returns what x shows of column j: a category's level, or else 0 if it
// differs from the row base.
func (v *surveyor) trait(j int, x, base []float64) (t int, ok bool) {
	if len(v.Columns[j].Levels) > 0 {
		return int(x[j]), true
	}
	return 0, x[j] != base[j]
}

// missed returns the rows with a trait that the drawn rows lack.
func (v *surveyor) missed() (rows []row) {
	taken := map[int64]bool{}
	for j, shown := range v.shown {
		seen := make([]bool, len(shown))
		for _, r := range v.drawn {
			if t, ok := v.trait(j, r.x, v.drawn[0].x); ok {
				if seen[t] = true; len(seen) == 1 {
					break
				}
			}
		}
		for at, r := range shown {
			if r != nil && len(v.Columns[j].Levels) == 0 && r.x[j] == v.drawn[0].x[j] {
				r = &v.first // it is the one that stands out
			}
			if r != nil && !seen[at] && !taken[r.place] {
				rows, taken[r.place] = append(rows, *r), true
			}
		}
	}
	differs := func(r row) bool { return r.y != v.drawn[0].y }
	if v.other == nil || slices.ContainsFunc(v.drawn, differs) || slices.ContainsFunc(rows, differs) {
		return rows
	}
	if differs(v.first) {
		return append(rows, v.first)
	}
	return append(rows, *v.other)
}

func (v *surveyor) finish(ctx context.Context) (_ *Survey, err error) {
	slices.SortFunc(v.drawn, func(a, b row) int { return cmp.Compare(a.place, b.place) })
	rows, survey := slices.Concat(v.drawn, v.missed()), v.Survey
	data := estim.Data{X: mat.NewDense(len(rows), len(v.Columns), nil), Columns: v.Columns, Target: v.target}
	for i, r := range rows {
		copy(data.X.Row(i), r.x)
		data.Y, survey.Places = append(data.Y, r.y), append(survey.Places, r.place)
		if v.weighted {
			data.Weights = append(data.Weights, r.weight)
		}
		if v.Grouped {
			data.Groups = append(data.Groups, r.group)
		}
	}
	survey.Random, survey.Groups = len(v.drawn), int64(len(v.groups))
	survey.Sample, err = sample.New(ctx, work.Limits{Workers: 1}, data)
	return &survey, err
}
