// Package modelfile reads and writes the bytes of a model file: a frame that
// gives the format's version, the kind of model and a checksum, around a body of
// little-endian values. docs/model-file.md describes the format.
package modelfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// Version is the format that this release writes. Any change to what a model
// stores needs a new version, and the old one must stay readable.
const Version = 1

// Like PNG's signature, the magic is changed by a transfer in text mode.
const magic = "\x89KREG\r\n\x1a"

const (
	versionAt = len(magic)
	lengthAt  = versionAt + 4
	bodyAt    = lengthAt + 8
	sumSize   = 4
)

// The ways in which a file can't be read. Package estim documents them.
var (
	ErrNotModel = errors.New("not a kernreg model file")
	ErrDamaged  = errors.New("the model file is damaged")
	ErrNewer    = errors.New("the model file is from a newer kernreg")
	ErrKind     = errors.New("the model file holds another kind of model")
)

// Marshal returns the file for a model of that kind, whose fields code visits.
func Marshal(kind string, code func(*Codec)) ([]byte, error) {
	c := Codec{buf: append([]byte(magic), make([]byte, bodyAt-versionAt)...)}
	c.String(&kind)
	code(&c)
	if c.err != nil {
		return nil, c.err
	}
	binary.LittleEndian.PutUint32(c.buf[versionAt:], Version)
	binary.LittleEndian.PutUint64(c.buf[lengthAt:], uint64(len(c.buf)+sumSize))
	return binary.LittleEndian.AppendUint32(c.buf, crc32.ChecksumIEEE(c.buf)), nil
}

// Unmarshal checks a file and has code visit the fields of its model, which
// must be of that kind. What code reads shares no memory with file.
func Unmarshal(file []byte, kind string, code func(*Codec)) error {
	c, held, err := open(file)
	if err != nil {
		return err
	}
	if held != kind {
		return fmt.Errorf("%w: %q, not %q", ErrKind, held, kind)
	}
	code(c)
	c.Require(len(c.buf) == 0, "it has bytes after the model")
	return c.err
}

// Kind checks a file and returns the kind of model that it holds.
func Kind(file []byte) (string, error) {
	_, kind, err := open(file)
	return kind, err
}

func open(file []byte) (c *Codec, kind string, err error) {
	if !bytes.HasPrefix(file, []byte(magic)) {
		return nil, "", ErrNotModel
	}
	if len(file) < bodyAt+sumSize {
		return nil, "", damaged("it ends inside its header")
	}
	if length := binary.LittleEndian.Uint64(file[lengthAt:]); length != uint64(len(file)) {
		return nil, "", damaged(fmt.Sprintf("it has %d bytes and should have %d", len(file), length))
	}
	// Every version keeps this frame, so a flipped bit is never taken for a newer file.
	end := len(file) - sumSize
	if crc32.ChecksumIEEE(file[:end]) != binary.LittleEndian.Uint32(file[end:]) {
		return nil, "", damaged("its checksum does not match")
	}
	version := binary.LittleEndian.Uint32(file[versionAt:])
	if version > Version {
		return nil, "", fmt.Errorf("%w: its format is version %d, and this release reads up to %d; upgrade kernreg",
			ErrNewer, version, Version)
	}
	c = &Codec{buf: file[bodyAt:end], reading: true}
	c.Require(version > 0, "its version is 0")
	c.String(&kind)
	return c, kind, c.err
}

func damaged(why string) error {
	return fmt.Errorf("%w: %s; copy it again or refit the model", ErrDamaged, why)
}
