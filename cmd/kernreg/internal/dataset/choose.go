package dataset

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/table"
)

// A Choice names columns by their role. The zero value predicts the last column
// from all others but dates and identifiers.
type Choice struct {
	Target, Weights, Group string
	Columns, Exclude       []string
	Categorical            []string
	Ordered                []string // each a name, or NAME=LOW:…:HIGH
}

// DateSuffix ends the name of a predictor that was made from dates. It gives the
// bandwidth its unit, and tells predict to expect dates.
const DateSuffix = " (days since 1970)"

// A field is a column with a role.
type field struct {
	column int
	asked  bool // a flag named it, so it is never left out
	slot   int  // its place in the request's Numbers or, if it has levels, Texts
	levels *levels

	missing int64

	// A column whose first rows are empty is read as text until a value shows its kind.
	unsure, numeric bool
	looked          int
}

// roles keeps the flag that claimed each column, so that no column has two roles.
type roles struct {
	file    *table.File
	claimed map[int]string
}

func (r roles) find(flag, name string) (int, error) {
	column, err := r.file.Find(name)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", flag, err)
	}
	return column, nil
}

// claim returns nil for an empty name.
func (r roles) claim(flag, name string) (*field, error) {
	if name == "" {
		return nil, nil
	}
	column, err := r.find(flag, name)
	if err != nil {
		return nil, err
	}
	if other, taken := r.claimed[column]; taken && other == flag {
		return nil, fmt.Errorf("%s names %s twice", flag, table.Quote(name))
	} else if taken {
		return nil, fmt.Errorf("column %s is named by both %s and %s; it can have one role", table.Quote(name), other, flag)
	}
	r.claimed[column] = flag
	return &field{column: column, asked: true}, nil
}

func (s *Set) choose(c Choice) (err error) {
	f, r := s.file, roles{s.file, map[int]string{}}
	if s.target, err = r.claim("--target", c.Target); err != nil {
		return err
	}
	if s.weights, err = r.claim("--weights", c.Weights); err != nil {
		return err
	}
	if s.group, err = r.claim("--group", c.Group); err != nil {
		return err
	}
	if s.group != nil {
		s.group.levels = &levels{}
	}
	for _, name := range c.Exclude {
		if len(f.Lookup(name)) == 0 {
			_, err := r.find("--exclude", name)
			return err
		}
		for _, column := range f.Lookup(name) {
			if _, taken := r.claimed[column]; !taken {
				r.claimed[column] = "--exclude"
			}
		}
	}
	if err := s.chooseTarget(r); err != nil {
		return err
	}
	categories, err := s.findCategories(r, c)
	if err != nil {
		return err
	}
	for _, name := range c.Columns {
		// The group is often a predictor too, as a fixed effect.
		if column, err := f.Find(name); err == nil && r.claimed[column] == "--group" {
			delete(r.claimed, column)
		}
		p, err := r.claim("--columns", name)
		if err != nil {
			return err
		}
		s.predictors = append(s.predictors, p)
	}
	if len(c.Columns) == 0 {
		s.chooseRest(r, categories)
	}
	return s.prepare(categories)
}

func (s *Set) chooseTarget(r roles) error {
	f := s.file
	for column := len(f.Columns) - 1; column >= 0 && s.target == nil; column-- {
		if _, taken := r.claimed[column]; !taken && !spare(f.Columns[column]) && !s.margin(column) {
			s.target, r.claimed[column] = &field{column: column}, "the default --target, the last column,"
		}
	}
	if s.target == nil {
		return f.Errorf(0, "no column is left to predict; name one with --target")
	}
	col := f.Columns[s.target.column]
	if s.Target = col.Name; col.Kind == table.Text || col.Kind == table.Date {
		return f.Errorf(0, "the target, %s, must hold numbers, and holds %s; name the column to predict with --target",
			table.Quote(col.Name), table.Quote(col.Sample[0]))
	}
	if !s.target.asked && Identifier(f, s.target.column) {
		return f.Errorf(0, "the last column, %s, is an identifier; name the column to predict with --target", table.Quote(col.Name))
	}
	if s.weights != nil && f.Columns[s.weights.column].Kind == table.Date {
		return f.Errorf(0, "--weights: column %s holds dates", table.Quote(f.Columns[s.weights.column].Name))
	}
	return nil
}

// spare reports whether a column is only the trace of a delimiter too many.
func spare(col table.Column) bool {
	return col.Kind == table.Empty && (col.Unnamed || col.Placed)
}

// margin reports whether a column is the space beside a table, where a few sums were jotted.
func (s *Set) margin(column int) bool {
	columns := s.file.Columns
	return columns[column].Unnamed && slices.ContainsFunc(columns[:column], func(c table.Column) bool {
		return len(c.Sample) > 2*len(columns[column].Sample)
	})
}

// findCategories returns the columns that flags make categories of.
func (s *Set) findCategories(r roles, c Choice) (map[int]*levels, error) {
	categories := map[int]*levels{}
	for i, name := range slices.Concat(c.Categorical, c.Ordered) {
		flag, l := "--categorical", &levels{declared: true}
		if i >= len(c.Categorical) {
			flag, l.ordered = "--ordered", true
			if column, order, given := strings.Cut(name, "="); given && len(s.file.Lookup(name)) == 0 {
				name, l.order = column, strings.Split(order, ":")
			}
		}
		column, err := r.find(flag, name)
		if err != nil {
			return nil, err
		}
		if column == s.target.column {
			return nil, fmt.Errorf("%s: %s is the target, which must be a number; name another with --target", flag, table.Quote(name))
		}
		if _, taken := r.claimed[column]; !taken && len(c.Columns) > 0 &&
			!slices.ContainsFunc(c.Columns, func(n string) bool { return slices.Contains(s.file.Lookup(n), column) }) {
			return nil, fmt.Errorf("%s: %s is not among --columns; add it there", flag, table.Quote(name))
		}
		categories[column] = l
		for _, level := range s.file.Columns[column].Sample {
			s.file.KeepLevel(column, level)
		}
	}
	return categories, nil
}

// chooseRest takes as predictors the columns that have no other role.
func (s *Set) chooseRest(r roles, categories map[int]*levels) {
	for column, col := range s.file.Columns {
		if _, taken := r.claimed[column]; taken {
			continue
		}
		switch asked := categories[column] != nil; {
		case asked:
			s.predictors = append(s.predictors, &field{column: column, asked: true})
		case spare(col):
		case col.Kind == table.Date || col.Kind == table.Number && dateName.MatchString(col.Name) && whole(col.Sample):
			s.leaveOut(column, "holds dates")
		case Identifier(s.file, column):
			s.leaveOut(column, "is an identifier")
		case s.margin(column):
			s.leaveOut(column, "has no name and few values")
		case col.Kind == table.Number && coded(col):
			s.note("Column %s holds codes, not amounts, and was left out; --categorical can ask for it.", table.Quote(col.Name))
		default:
			s.predictors = append(s.predictors, &field{column: column})
		}
	}
}

func (s *Set) leaveOut(column int, why string) {
	s.note("Column %s %s and was left out; --columns can ask for it.", table.Quote(s.file.Columns[column].Name), why)
}

// prepare gives the text columns their levels, and checks that the names can tell
// the predictors apart.
func (s *Set) prepare(categories map[int]*levels) error {
	for _, p := range s.predictors {
		col := s.file.Columns[p.column]
		if p.levels = categories[p.column]; p.levels == nil && (col.Kind == table.Text || col.Kind == table.Empty) {
			p.levels, p.unsure = &levels{}, col.Kind == table.Empty
		}
		if _, err := s.file.Find(col.Name); err != nil {
			return err
		}
	}
	return nil
}

var (
	idName = regexp.MustCompile(`(?i:(^|[\s_.-])(id|uuid|guid)|^Unnamed: 0(\.\d)?|^rownames?|^\.\.\.1)$|[a-z]I[dD]$|^(?i:id[\s_.-]|` +
		`(customer|client|user|account|order|invoice|serial|patient|employee|student)[\s_.-]?(id|no\.?|nr\.?|num|number|#)$)`)
	codeName  = regexp.MustCompile(`(?i)(^|[\s_.-])((zip|post|postal|fips)[\s_.-]?code|zip|plz|fips|sku|ean|isbn)$`)
	countName = regexp.MustCompile(`^(?i:index|idx|row|row.?(no|num|number)|obs|observation|case|record|no\.?|nr\.?|#)$`)
	dateName  = regexp.MustCompile(`(?i)(^|[\s_.-])(date|datetime)$`)
)

// Identifier reports whether a column labels rows and does not measure them, as far
// as its name and its first rows tell: it is the unnamed index that R and pandas
// write, whole numbers named like an ID, or a count of the rows.
func Identifier(f *table.File, column int) bool {
	col := f.Columns[column]
	switch {
	case col.Unnamed && !slices.ContainsFunc(f.Columns[:column], func(c table.Column) bool { return !spare(c) }):
		return col.Kind != table.Empty
	case col.Kind != table.Number:
		return false
	case idName.MatchString(col.Name):
		return whole(col.Sample)
	case countName.MatchString(col.Name) || column == 0 && col.Name == "X" && len(f.Columns) > 2: // R's name for an index that it read
		for i, cell := range col.Sample {
			if first := table.Level(col.Sample[0]); table.Level(cell) != strconv.Itoa(i+strings.Count(first, "1")) {
				return false
			}
		}
		return true
	}
	return false
}

// coded reports whether a column's numbers are postal codes or the like: by its name, or
// as some of them are padded with zeros to the five or more digits of the rest.
func coded(col table.Column) bool {
	padded := 0
	for _, cell := range col.Sample {
		if len(cell) < 5 || len(cell) != len(col.Sample[0]) || strings.Trim(cell, "0123456789") != "" {
			return codeName.MatchString(col.Name) && whole(col.Sample)
		}
		if cell[0] == '0' {
			padded++
		}
	}
	return padded > 0 && padded < len(col.Sample) || codeName.MatchString(col.Name)
}

// whole reports whether no cell has a fraction.
func whole(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool {
		v, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
		return err == nil && v != float64(int64(v))
	})
}
