// Package table reads delimited text as people save it, and writes CSV.
//
// [Open] works out the delimiter, the header, the decimal mark and each column's
// kind from the first rows. [File.Scan] then parses the chosen columns of the whole
// file, block by block and in parallel, in memory that does not grow with the file.
// What can't be read with certainty is an error that names the place and the remedy.
package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

// Limits, past which a file is refused as soon as they are met.
const (
	MaxLine    = 16 << 20 // bytes in one row
	MaxColumns = 250_000
)

// Options settle what a file leaves open. The zero value infers everything.
type Options struct {
	Encoding  string    // a web name; by default UTF-8, or what a byte order mark says
	Delimiter byte      // a space stands for any run of spaces and tabs
	Decimal   byte      // '.' or ','
	Header    *int      // the line that holds the names, from 1; 0 if none does
	Dates     DateOrder // of dates such as 01/02/2024

	// Once promises a single Scan, so that a pipe need not be copied aside.
	Once bool
}

// A Kind is what a column's first rows hold.
type Kind uint8

// The kinds of column.
const (
	Empty Kind = iota // missing values only
	Number
	Date
	Text
)

// A Column describes one column of a file.
type Column struct {
	Name    string // trimmed; x1, x2, … by its place if the file gives none
	Unnamed bool   // the file has a header, which leaves this column blank
	Placed  bool   // the file has no header
	Kind    Kind
	Unit    string   // written beside each number and not read, such as "$" or "kg"
	Sample  []string // its cells in the first rows, without the missing ones

	order  DateOrder
	labels bool // it holds numbers, dates or names, so a word in it is not a level
}

// A File is an open table. It is not safe for concurrent use.
type File struct {
	Name    string // for messages
	Columns []Column
	Named   bool     // the file has a header
	Notes   []string // how the file was read, where a user might expect otherwise

	// MaybeOneColumn is set if rows such as 1,5 under no header were split, though
	// each could be one number.
	MaybeOneColumn bool

	// SkipCodes treats FRED-MD's row of transform codes as a row of totals is: as
	// empty, with a note.
	SkipCodes bool

	source    *source
	delimiter byte
	decimal   decimal
	start     int // the offset of the data in the decoded text
	startLine int
	header    [][]byte

	levels        map[keptLevel]bool // given to KeepLevel
	totals        map[int]bool       // the lines, among the first, whose numbers sum up others
	sums          []running          // of the first rows, by column
	subtotalsPast int                // the last of those lines, if several were subtotals
	lastPlain     int                // and the last that has values and no such label
	noted         string             // what Notes says of the rows that are skipped

	exact, folded map[string][]int // the columns by name, made by Lookup
}

// Open opens the table at path, or on stdin if path is "-".
func Open(ctx context.Context, path string, stdin io.Reader, opts Options) (*File, error) {
	src, err := openSource(ctx, path, stdin, opts)
	if err != nil {
		return nil, err
	}
	f := &File{Name: src.name, source: src, levels: map[keptLevel]bool{}}
	if err := f.sniff(opts); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Close releases the file, and the copy of a pipe.
func (f *File) Close() error { return f.source.close() }

// Errorf returns an error about the file, at a line if that is above 0.
func (f *File) Errorf(line int, format string, args ...any) error {
	if line > 0 {
		return fmt.Errorf("%s, line %d: %w", f.Name, line, fmt.Errorf(format, args...))
	}
	return fmt.Errorf("%s: %w", f.Name, fmt.Errorf(format, args...))
}

// CellErrorf returns an error about a column's cell.
func (f *File) CellErrorf(line, column int, format string, args ...any) error {
	return fmt.Errorf("%s, line %d, column %s: %w", f.Name, line, Quote(f.Columns[column].Name), fmt.Errorf(format, args...))
}

// NoteUnit notes the unit, if there is one, that a column's numbers are read without.
func (f *File) NoteUnit(column int) {
	if col := f.Columns[column]; col.Unit != "" {
		f.note("Column %s is in %s, and its numbers are read as written.", Quote(col.Name), col.Unit)
	}
}

func (f *File) note(format string, args ...any) {
	f.Notes = append(f.Notes, fmt.Sprintf(format, args...))
}

// Quote returns a cell or a name in quotes for a message, cut short if it is long.
func Quote(text string) string {
	const longest = 60
	if utf8.RuneCountInString(text) > longest {
		return fmt.Sprintf("%.*q…", longest, text)
	}
	return fmt.Sprintf("%q", text)
}

const notUTF8 = "%s is not UTF-8 text; name the file's encoding, as in --encoding windows-1252"
