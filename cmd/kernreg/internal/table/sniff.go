package table

import (
	"bytes"
	"slices"
	"strings"
)

// A class is what a single cell looks like, whatever its column holds.
type class uint8

const (
	blank class = iota
	absent
	numeric
	dated
	worded
)

func classify(cell []byte) class {
	switch {
	case len(cell) == 0:
		return blank
	case missingNumber(cell):
		return absent
	}
	s, number := spell(cell)
	if number = number && !s.attached; number {
		_, number, _ = s.read(unknownMark)
	}
	if !number || len(s.unit) >= 3 { // 2024 Jan is not a number of Jans
		if dayFirst, monthFirst := dateOrders(string(cell)); dayFirst || monthFirst {
			return dated
		}
	}
	if number {
		return numeric
	}
	return worded
}

func (c class) value() bool { return c == numeric || c == dated }

func isValue(cell []byte) bool { return classify(cell).value() }

// IsNumber reports whether a cell is a number under either decimal mark.
func IsNumber(cell string) bool { return classify([]byte(cell)) == numeric }

// A headRow is one of the first rows of a file.
type headRow struct {
	text     []byte
	cells    [][]byte
	classes  []class
	filled   int // cells that are not blank
	offset   int
	line     int
	nextLine int
}

// headRows splits the start of head into at most that many rows. It returns the
// error, if any, that cut them short.
func (f *File) headRows(delimiter byte, most int) ([]headRow, error) {
	const budget, fewest = 30_000, 12 // cells, which keep sniffing to milliseconds; rows
	head := f.source.head
	text := head[:wholeRows(head, delimiter)]
	var rows []headRow
	at, line := 0, 1
	for seen := 0; at < len(text); {
		if len(rows) >= most || len(rows) >= fewest && seen > budget {
			return rows, nil
		}
		cells, next, err := splitRow(nil, text, at, delimiter)
		switch {
		case err != nil:
			return rows, f.Errorf(line, "%w", err)
		case len(cells) > MaxColumns:
			return rows, f.Errorf(line, "the row has more than the limit of %d columns", MaxColumns)
		case next-at > MaxLine:
			return rows, f.endlessRow(text[at:next-1], line)
		}
		row := headRow{text[at:next], cells, make([]class, len(cells)), 0, at, line, line + bytes.Count(text[at:next], newline)}
		for j, cell := range cells {
			if row.classes[j] = classify(cell); row.classes[j] != blank {
				row.filled++
			}
		}
		// Runs of empty rows count as one, so that they don't use up the sample.
		if row.filled > 0 || len(rows) == 0 || rows[len(rows)-1].filled > 0 {
			rows, seen = append(rows, row), seen+len(cells)
		}
		at, line = next, row.nextLine
	}
	if rest := head[at:]; len(rest) > MaxLine || f.source.whole && len(rest) > 0 {
		return rows, f.endlessRow(rest, line)
	}
	return rows, nil
}

// sniff infers the file's layout from its head.
func (f *File) sniff(opts Options) error {
	if err := f.checkText(); err != nil {
		return err
	}
	f.delimiter = opts.Delimiter
	if hint := f.separatorHint(); f.delimiter == 0 && hint != 0 {
		f.delimiter = hint
	} else if f.delimiter == 0 {
		f.delimiter = f.findDelimiter(opts.Decimal)
	}
	rows, err := f.headRows(f.delimiter, 2000)
	if err != nil {
		return err
	}
	if f.separatorHint() != 0 {
		rows = rows[1:]
	}
	body, err := f.findHeader(rows, opts.Header)
	if err != nil {
		return err
	}
	f.describe(body, opts)
	return nil
}

// checkText names the commonest files that are not text at all.
func (f *File) checkText() error {
	head := f.source.head
	start := head[:min(len(head), 512)]
	for magic, advice := range map[string]string{
		"PK\x03\x04":       "this is a workbook or a zip archive; save the sheet as CSV",
		"\xd0\xcf\x11\xe0": "this is an Excel workbook; save the sheet as CSV",
		"\x1f\x8b":         "this is compressed; unpack it, or pipe it in with: gzip -dc FILE | kernreg … -",
		"PAR1\x15":         "this is a Parquet file; export it as CSV",
		"\x89KREG":         "this is a model file, and a table belongs here",
	} {
		if bytes.HasPrefix(start, []byte(magic)) {
			return f.Errorf(0, "%s", advice)
		}
	}
	if 3*bytes.Count(start, []byte{0}) > len(start) {
		return f.Errorf(0, "this is not UTF-8 text; if it is UTF-16, add --encoding utf-16le or utf-16be")
	}
	return nil
}

// separatorHint returns the delimiter that a first line such as sep=; tells Excel, or 0.
func (f *File) separatorHint() byte {
	hint, ok := bytes.CutPrefix(bytes.TrimPrefix(f.source.head, []byte(`"`)), []byte("sep="))
	if ok && len(hint) > 1 && strings.IndexByte(",;\t|", hint[0]) >= 0 && strings.IndexByte("\r\n\"", hint[1]) >= 0 {
		return hint[0]
	}
	return 0
}

// findDelimiter picks the delimiter that leaves most of the text as numbers and
// dates in rows of one width. Counting delimiters would not do: 1,5;2,5 has more commas.
func (f *File) findDelimiter(decimal byte) byte {
	const sample = 60
	best, bestScore, bestRows := byte(noDelimiter), 0, []headRow(nil)
	for _, delimiter := range []byte("\t;,| ") {
		if bytes.IndexByte(f.source.head, delimiter) < 0 {
			continue
		}
		rows, err := f.headRows(delimiter, sample)
		width := usualWidth(rows)
		if err != nil && width < 2 && bestScore == 0 && delimiter != ' ' {
			best = delimiter // for want of a better one, so that the error is reported
		}
		regular, covered, all := 0, 0, 0
		for _, row := range rows {
			if row.filled == 0 || row.text[0] == '#' {
				continue
			}
			if all++; len(row.cells) != width {
				continue
			}
			regular++
			for j, cell := range row.cells {
				if row.classes[j].value() {
					covered += len(cell)
				}
			}
		}
		// Spaces are in titles and names too, so they need stronger evidence.
		if width < 2 || 4*regular < all || delimiter == ' ' && (covered == 0 || 2*regular < all || best != noDelimiter && bestScore > sample) {
			continue
		}
		if score := covered*(sample+1) + regular; score > bestScore {
			best, bestScore, bestRows = delimiter, score, rows
		}
	}
	if (best == ',' || best == ' ') && bestRows != nil && oneColumn(bestRows) {
		return noDelimiter
	}
	if best == ',' && decimal != '.' && bestRows != nil &&
		!slices.ContainsFunc(bestRows, func(row headRow) bool { return classify(trim(row.text)) > numeric }) {
		if decimal == ',' {
			return noDelimiter
		}
		f.MaybeOneColumn = true
	}
	return best
}

// oneColumn reports whether rows that were split at commas or spaces are a single
// column of values such as 1,5 or 1 234, under a name that holds no delimiter.
func oneColumn(rows []headRow) bool {
	first := slices.IndexFunc(rows, func(row headRow) bool { return isValue(trim(row.text)) })
	name := first - 1
	for name >= 0 && rows[name].filled == 0 {
		name--
	}
	if name < 0 || len(rows[name].cells) > 1 && (rows[name].text[0] != '"' || len(rows[first].cells) > 1) && !spacedName(rows, name) {
		return false
	}
	values, others := 0, 0
	for _, row := range rows[first:] {
		if c := classify(trim(row.text)); c.value() {
			values++
		} else if c == worded {
			others++
		}
	}
	return values > 4*others
}

// spacedName reports whether a header of several words is one name, as it is above
// values such as "5 kg" or rows that don't all split.
func spacedName(rows []headRow, name int) bool {
	return !bytes.Contains(rows[name].text, []byte(",")) && slices.ContainsFunc(rows[name+1:], func(row headRow) bool {
		return row.filled > 0 && (len(row.cells) != len(rows[name].cells) || slices.Contains(row.classes, worded))
	})
}

// usualWidth returns the number of cells that the table's rows have. Wide rows
// weigh more, as titles may outnumber the rows of a short table.
func usualWidth(rows []headRow) int {
	weight, width := map[int]int{}, 0
	for _, row := range rows {
		if row.filled == 0 || bytes.HasPrefix(row.text, []byte("# ")) && slices.ContainsFunc(rows, isUncommented) {
			continue
		}
		n := len(row.cells)
		if weight[n] += min(n, 3); weight[n] >= weight[width] {
			width = n
		}
	}
	return width
}

func isUncommented(row headRow) bool { return row.filled > 0 && row.text[0] != '#' }
