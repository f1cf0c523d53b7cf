package table

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// blockSize keeps a block's text and its numbers in a core's L2 cache.
const blockSize = 256 << 10

var newline = []byte{'\n'}

// fill reads until buf holds size bytes or the text ends. It turns the lone CR of
// old Macs into LF, so that every line ends in LF, perhaps after CRs.
func fill(buf []byte, size int, text io.Reader) (filled []byte, atEnd bool, err error) {
	buf = slices.Grow(buf, size-len(buf)+1) // one more for a last line end
	n, err := io.ReadFull(text, buf[len(buf):size])
	buf = buf[:len(buf)+n]
	if atEnd = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); err != nil && !atEnd {
		return nil, false, err
	}
	if atEnd && len(buf) > 0 && buf[len(buf)-1] != '\n' {
		buf = append(buf, '\n')
	}
	for rest := buf; ; {
		at := bytes.IndexByte(rest, '\r')
		if at < 0 {
			return buf, atEnd, nil
		}
		end := at + 1
		for end < len(rest) && rest[end] == '\r' {
			end++
		}
		for ; at < end && end < len(rest) && rest[end] != '\n'; at++ {
			rest[at] = '\n'
		}
		rest = rest[end:]
	}
}

// wholeRows returns the length of the complete rows that text starts with. A line
// end between quotes does not end a row.
func wholeRows(text []byte, delimiter byte) int {
	// Following every quote would take as long as parsing, and on one core. But a lone
	// quote after ordinary text can't open a cell, so what follows it is outside quotes.
	const tail = 4096
	last := bytes.LastIndexByte(text, '\n')
	for at := last - 1; at > max(0, last-tail); at-- {
		if before := text[at-1]; text[at] == '"' && text[at+1] != '"' && before > ' ' && before != '"' && before != delimiter {
			if end := rowsFrom(text, at+1, delimiter); end > 0 {
				return end
			}
			break
		}
	}
	return rowsFrom(text, 0, delimiter)
}

// rowsFrom is wholeRows from a place outside quotes. It returns 0 if no row ends after it.
func rowsFrom(text []byte, from int, delimiter byte) (end int) {
	for {
		open := nextOpeningQuote(text, from, delimiter)
		if last := bytes.LastIndexByte(text[from:open], '\n'); last >= 0 {
			end = from + last + 1
		}
		if open == len(text) {
			return end
		}
		if from = closingQuote(text, open) + 1; from == 0 {
			return end
		}
	}
}

// nextOpeningQuote returns the place of the next quote that starts a cell, or
// len(text). Any other, as in 5" disk, is part of its cell.
func nextOpeningQuote(text []byte, from int, delimiter byte) int {
	for {
		at := bytes.IndexByte(text[from:], '"')
		if at < 0 {
			return len(text)
		}
		at += from
		before := at - 1
		for before >= 0 && padding(text[before]) && !separates(text[before], delimiter) {
			before--
		}
		if before < 0 || text[before] == '\n' || separates(text[before], delimiter) {
			return at
		}
		from = at + 1
	}
}

// closingQuote returns the place of the quote that closes the one at open, or −1.
func closingQuote(text []byte, open int) int {
	for at := open + 1; at < len(text); at++ {
		if text[at] == '"' {
			if at+1 == len(text) || text[at+1] != '"' {
				return at
			}
			at++
		}
	}
	return -1
}

// A chunker cuts text into runs of whole rows.
type chunker struct {
	file  *File
	text  io.Reader
	carry []byte // read, and not yet in a chunk
	line  int    // on which carry starts
	atEnd bool
}

// next returns the next chunk, in buf's memory, and its first line. After the last
// it returns io.EOF.
func (c *chunker) next(buf []byte) (chunk []byte, line int, err error) {
	buf = append(buf[:0], c.carry...)
	for size := len(buf) + blockSize; ; size = min(2*size, MaxLine+1) {
		if !c.atEnd {
			if buf, c.atEnd, err = fill(buf, size, c.text); err != nil {
				return nil, 0, err
			}
		}
		if end := wholeRows(buf, c.file.delimiter); end > 0 {
			line = c.line
			c.carry, c.line = append(c.carry[:0], buf[end:]...), line+bytes.Count(buf[:end], newline)
			return buf[:end], line, nil
		}
		switch {
		case len(buf) == 0:
			return nil, 0, io.EOF
		case c.atEnd || len(buf) > MaxLine:
			return nil, 0, c.file.endlessRow(buf, c.line)
		}
	}
}

// endlessRow returns the error for text that holds no whole row.
func (f *File) endlessRow(text []byte, line int) error {
	if bytes.Contains(text, newline) {
		return f.Errorf(line, "%w", errOpenQuote)
	}
	return f.Errorf(line, "the line is longer than the limit of %d MiB", MaxLine>>20)
}
