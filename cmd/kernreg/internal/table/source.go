package table

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A source gives a file's text as UTF-8, from the start, once for each pass.
type source struct {
	name     string
	encoding encoding.Encoding
	stored   io.ReaderAt // nil for a pipe that is read once
	size     int64       // of stored
	consumed atomic.Int64
	close    func() error

	head  []byte    // the start of the text, with plain line ends
	whole bool      // head is all of it
	rest  io.Reader // what follows head, until the first pass takes it
}

func openSource(ctx context.Context, path string, stdin io.Reader, opts Options) (*source, error) {
	// UTF-8 is checked where text is used: a decoder would turn a wrong guess into
	// U+FFFD, and different names into the same one.
	s := &source{name: "standard input", encoding: encoding.Nop, close: func() error { return nil }}
	var err error
	if opts.Encoding != "" {
		if s.encoding, err = htmlindex.Get(opts.Encoding); err != nil {
			return nil, fmt.Errorf("--encoding: %q is unknown; use a web name such as windows-1252, shift_jis or utf-16le", opts.Encoding)
		}
	}
	raw := stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		raw, s.name, s.close = file, path, file.Close
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			s.stored, s.size = file, info.Size()
		}
	}
	if s.stored == nil && !opts.Once {
		err = s.store(ctx, raw)
	}
	if err == nil {
		err = s.readHead(raw)
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

// store copies a pipe so that it can be read again: to memory, or if it is long to
// a temporary file.
func (s *source) store(ctx context.Context, pipe io.Reader) error {
	const inMemory = 2 * MaxLine
	start, err := io.ReadAll(io.LimitReader(pipe, inMemory))
	if err != nil {
		return err
	}
	// An endless line is refused from the start alone, before it fills the disk.
	if len(start) < inMemory || !bytes.ContainsAny(start, "\r\n") {
		s.stored, s.size = bytes.NewReader(start), int64(len(start))
		return nil
	}
	file, err := os.CreateTemp("", "kernreg-*.csv")
	if err != nil {
		return fmt.Errorf("copying %s aside: %w", s.name, err)
	}
	// Where an open file can be removed, nothing is left however the process ends.
	linked, closePipe := os.Remove(file.Name()) != nil, s.close
	s.close = func() error {
		err := errors.Join(file.Close(), closePipe())
		if linked {
			return errors.Join(err, os.Remove(file.Name()))
		}
		return err
	}
	s.stored = file
	for all := io.MultiReader(bytes.NewReader(start), pipe); ctx.Err() == nil; {
		n, err := io.CopyN(file, all, blockSize)
		if s.size += n; errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("copying %s aside: %w", s.name, err)
		}
	}
	return ctx.Err()
}

// decode returns the text of the stored bytes or, if there are none, of pipe.
func (s *source) decode(pipe io.Reader) io.Reader {
	if s.stored != nil {
		pipe = io.NewSectionReader(s.stored, 0, s.size)
	}
	s.consumed.Store(0)
	raw := bufio.NewReaderSize(counter{pipe, &s.consumed}, 64<<10)
	return transform.NewReader(raw, unicode.BOMOverride(s.encoding.NewDecoder()))
}

// readHead reads enough lines to infer the layout from.
func (s *source) readHead(pipe io.Reader) error {
	const lines = 40
	s.rest = s.decode(pipe)
	for size := blockSize; size <= 2*MaxLine; size *= 2 {
		var err error
		if s.head, s.whole, err = fill(s.head, size, s.rest); err != nil {
			return err
		}
		if s.whole || bytes.Count(s.head, newline) >= lines {
			break
		}
	}
	return nil
}

// from returns the text from an offset within head.
func (s *source) from(offset int) (io.Reader, error) {
	if s.whole {
		return bytes.NewReader(s.head[offset:]), nil
	}
	if rest := s.rest; rest != nil {
		s.rest = nil
		return io.MultiReader(bytes.NewReader(s.head[offset:]), rest), nil
	}
	if s.stored == nil {
		panic("table: a second Scan of a file that was opened with Once")
	}
	text := s.decode(nil)
	_, err := io.CopyN(io.Discard, text, int64(offset))
	return text, err
}

// done returns the share of this pass that has been read, or 0 if that is unknown.
func (s *source) done() float64 {
	return min(1, float64(s.consumed.Load())/float64(max(s.size, 1))) * float64(min(s.size, 1))
}

type counter struct {
	io.Reader
	total *atomic.Int64
}

func (c counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.total.Add(int64(n))
	return n, err
}
