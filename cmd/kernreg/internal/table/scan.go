package table

import (
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"
)

// A Request says which columns to read, and as what. A column may be in both lists,
// and in each once.
type Request struct {
	// Numbers are read as finite numbers, or NaN where the value is missing. A Date
	// column gives days since 1970-01-01. Anything else in them is an error.
	Numbers []int

	// Texts are read as they stand, trimmed, and must be valid UTF-8.
	Texts []int

	// Advice, if it is set, returns what to add to the error for text in that column of Numbers.
	Advice func(column int) string

	// Prepare, if it is set, is called for each block before it is delivered: on any
	// goroutine, and for several blocks at a time.
	Prepare func(ctx context.Context, b *Block) error

	// Progress, if it is set, is told the share of the file that has been delivered,
	// or 0 if its size is unknown.
	Progress func(done float64)
}

// A Block is a run of rows. Rows with nothing in them are not among them.
type Block struct {
	Rows    int
	Lines   []int     // the line on which each row starts
	Numbers []float64 // row after row, in the order of Request.Numbers

	// Gaps has, for each row, the number of empty rows just before it, and Lead is
	// the further number before the first, which is not known until delivery. A blank
	// line counts only if the file has one column.
	Gaps []int
	Lead int

	// State is for the caller, and is kept when the block is reused.
	State any

	width, textWidth int
	texts            [][]byte
	trailing         int // empty rows after the last
	skipped          skipped

	chunk []byte
	line  int
	done  float64
	ready chan error
}

// Row returns the numbers of row i.
func (b *Block) Row(i int) []float64 { return b.Numbers[i*b.width : (i+1)*b.width] }

// Text returns row i's cell in column Request.Texts[k].
func (b *Block) Text(i, k int) []byte { return b.texts[i*b.textWidth+k] }

// Missing reports whether that cell stands for no value, as NA does.
func (b *Block) Missing(i, k int) bool { return missing(b.Text(i, k)) }

// Scan reads the file from its first row, and calls deliver for each block, in
// order, on the caller's goroutine. A block and its text are reused afterwards. The
// error returned is the first in the file's order.
func (f *File) Scan(ctx context.Context, req Request, deliver func(*Block) error) error {
	text, err := f.source.from(f.start)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer cancel()

	// Past eight parsers, the one goroutine that reads can't keep up.
	parsers := min(runtime.GOMAXPROCS(0), 8)
	blocks := 2*parsers + 1
	free, unparsed, inOrder := make(chan *Block, blocks), make(chan *Block, blocks), make(chan *Block, blocks)
	for range blocks {
		free <- &Block{width: len(req.Numbers), textWidth: len(req.Texts), ready: make(chan error, 1)}
	}
	// Nothing waits for this goroutine, which may be blocked on a pipe.
	go f.cut(ctx, text, free, unparsed, inOrder)
	p := newParser(f, req)
	for range parsers {
		workers.Go(func() {
			for b, ok := receive(ctx, unparsed); ok; b, ok = receive(ctx, unparsed) {
				err := p.parse(b)
				if err == nil && req.Prepare != nil {
					err = req.Prepare(ctx, b)
				}
				b.ready <- err
			}
		})
	}

	empty, all := 0, skipped{}
	for b, ok := receive(ctx, inOrder); ok; b, ok = receive(ctx, inOrder) {
		if err, ok := receive(ctx, b.ready); !ok {
			break
		} else if err != nil {
			return err
		}
		all.add(b.skipped)
		if b.Rows > 0 {
			b.Lead, empty = empty, 0
			if err := deliver(b); err != nil {
				return err
			}
		}
		if empty += b.trailing; req.Progress != nil {
			req.Progress(b.done)
		}
		free <- b
	}
	f.noteSkipped(all)
	return ctx.Err()
}

// cut fills free blocks with chunks of text until there is none, or an error.
func (f *File) cut(ctx context.Context, text io.Reader, free <-chan *Block, unparsed, inOrder chan<- *Block) {
	defer close(inOrder)
	defer close(unparsed)
	c := chunker{file: f, text: text, line: f.startLine}
	for b, ok := receive(ctx, free); ok; b, ok = receive(ctx, free) {
		var err error
		if b.chunk, b.line, err = c.next(b.chunk); errors.Is(err, io.EOF) {
			return
		}
		b.done = f.source.done()
		if inOrder <- b; err != nil {
			b.ready <- err
			return
		}
		unparsed <- b
	}
}

// receive returns false once c is closed or ctx has ended.
func receive[T any](ctx context.Context, c <-chan T) (v T, ok bool) {
	select {
	case v, ok = <-c:
		return v, ok && ctx.Err() == nil
	case <-ctx.Done():
		return v, false
	}
}

// ReadAll returns the whole file as one block, without its Gaps.
func (f *File) ReadAll(ctx context.Context, req Request) (*Block, error) {
	all := &Block{width: len(req.Numbers), textWidth: len(req.Texts)}
	err := f.Scan(ctx, req, func(b *Block) error {
		all.Rows += b.Rows
		all.Lines = append(all.Lines, b.Lines...)
		all.Numbers = append(all.Numbers, b.Numbers...)
		for _, cell := range b.texts {
			all.texts = append(all.texts, slices.Clone(cell))
		}
		return nil
	})
	return all, err
}
