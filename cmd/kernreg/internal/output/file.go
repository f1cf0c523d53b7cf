// Package output writes what a user sees or keeps: files that appear whole or not
// at all, and a line of progress on a terminal.
package output

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Check returns an error if path can't be written, or is one of the inputs. Call it
// before the work whose result would be lost.
func Check(path string, inputs ...fs.FileInfo) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case info.IsDir():
		return fmt.Errorf("%s is a folder; name a file", path)
	case !info.Mode().IsRegular():
		return nil
	case info.Mode().Perm()&0o200 == 0:
		return fmt.Errorf("%s is read-only; name another file", path)
	default:
		for _, input := range inputs {
			if os.SameFile(info, input) {
				return fmt.Errorf("%s is an input, and would be overwritten; name another file", path)
			}
		}
	}
	temp, err := createBeside(resolve(path))
	if err != nil {
		return failed(path, err)
	}
	return errors.Join(temp.Close(), os.Remove(temp.Name()))
}

// WriteFile puts what write writes at path. The bytes go to a temporary file that
// takes path's place once it is complete, so after an error, or the end of ctx, an
// earlier file is as it was. A device or a pipe is written directly.
func WriteFile(ctx context.Context, path string, write func(io.Writer) error) error {
	old, err := os.Stat(path)
	// /dev/stdout may lead to a log that the shell appends to, which must not be replaced.
	if err == nil && (!old.Mode().IsRegular() || strings.HasPrefix(path, "/dev/std") || strings.HasPrefix(path, "/dev/fd/")) {
		device, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return failed(path, err)
		}
		defer device.Close()
		return buffered(path, device, write)
	}
	target := resolve(path)
	temp, err := createBeside(target)
	if err != nil {
		return failed(path, err)
	}
	defer os.Remove(temp.Name()) // nothing has that name after the rename
	defer temp.Close()
	// After Ctrl-C the process may not wait for write to return.
	defer context.AfterFunc(ctx, func() { _ = os.Remove(temp.Name()) })()
	if old != nil {
		_ = temp.Chmod(old.Mode().Perm()) // not every file system keeps modes
	}
	if err := buffered(path, temp, write); err != nil {
		return err
	}
	if err := errors.Join(temp.Sync(), temp.Close()); err != nil {
		return failed(path, err)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return failed(path, os.Rename(temp.Name(), target))
}

func buffered(path string, file *os.File, write func(io.Writer) error) error {
	w := bufio.NewWriterSize(file, 64<<10)
	err := write(w)
	// The buffer remembers a failed write, which tells it from write's own errors.
	if flushErr := w.Flush(); flushErr != nil {
		return failed(path, flushErr)
	}
	return err
}

// resolve follows links, so that a rename replaces the file and not the link to it.
func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// createBeside is os.CreateTemp with the usual permissions of a new file.
func createBeside(path string) (*os.File, error) {
	name := filepath.Join(filepath.Dir(path), ".kernreg-"+rand.Text()[:10]+".tmp")
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

// failed names the user's file in an error, in place of the temporary one.
func failed(path string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("can't write %s: %w", path, err)
}
