package modelfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
)

type record struct {
	count  int
	flag   bool
	name   string
	values []float64
}

func (r *record) code(c *Codec) {
	c.Int(&r.count)
	c.Bool(&r.flag)
	c.String(&r.name)
	c.Floats(&r.values)
}

var sample = record{-2, true, "é", []float64{1.5}}

// sampleFile is spelt out as docs/model-file.md gives the format. The checksum is zlib's crc32.
const sampleFile = "\x89KREG\r\n\x1a" + "\x01\x00\x00\x00" + "\x4e\x00\x00\x00\x00\x00\x00\x00" +
	"\x04\x00\x00\x00\x00\x00\x00\x00test" +
	"\xfe\xff\xff\xff\xff\xff\xff\xff" +
	"\x01\x00\x00\x00\x00\x00\x00\x00" +
	"\x02\x00\x00\x00\x00\x00\x00\x00\xc3\xa9" +
	"\x01\x00\x00\x00\x00\x00\x00\x00" + "\x00\x00\x00\x00\x00\x00\xf8\x3f" +
	"\x96\x83\x92\xdb"

func read(file []byte) (r record, err error) {
	err = Unmarshal(file, "test", r.code)
	return r, err
}

func TestBytesAreTheSameOnEveryArchitecture(t *testing.T) {
	if file, err := Marshal("test", sample.code); err != nil || string(file) != sampleFile {
		t.Errorf("got %q and %v, want %q", file, err, sampleFile)
	}
	file := []byte(sampleFile)
	got, err := read(file)
	clear(file)
	if err != nil || !reflect.DeepEqual(got, sample) {
		t.Errorf("got %v and %v, want %v", got, err, sample)
	}
}

func TestFloatsKeepTheirBits(t *testing.T) {
	want := record{values: []float64{math.Copysign(0, -1), math.Inf(1), math.NaN(), 5e-324, math.MaxFloat64}}
	file, _ := Marshal("test", want.code)
	got, err := read(file)
	if err != nil || !slices.EqualFunc(got.values, want.values, func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }) {
		t.Errorf("got %v and %v", got.values, err)
	}
}

func TestEveryFlippedBitAndCutIsCaught(t *testing.T) {
	for at := range len(sampleFile) {
		want := ErrDamaged
		if at < len(magic) {
			want = ErrNotModel
		}
		if _, err := read([]byte(sampleFile[:at])); !errors.Is(err, want) {
			t.Errorf("cut at %d: got %v, want %v", at, err, want)
		}
		for bit := range 8 {
			file := []byte(sampleFile)
			file[at] ^= 1 << bit
			if _, err := read(file); !errors.Is(err, want) {
				t.Errorf("bit %d of byte %d: got %v, want %v", bit, at, err, want)
			}
		}
	}
	if _, err := read([]byte(sampleFile + "\n")); !errors.Is(err, ErrDamaged) {
		t.Errorf("a byte more: got %v", err)
	}
	if _, err := read(bytes.ReplaceAll([]byte(sampleFile), []byte("\r\n"), []byte("\n"))); !errors.Is(err, ErrNotModel) {
		t.Errorf("a transfer in text mode: got %v", err)
	}
}

func TestVersion(t *testing.T) {
	for version, want := range map[uint32]error{0: ErrDamaged, Version + 1: ErrNewer, math.MaxUint32: ErrNewer} {
		file := []byte(sampleFile[:len(sampleFile)-sumSize])
		binary.LittleEndian.PutUint32(file[versionAt:], version)
		if _, err := Kind(binary.LittleEndian.AppendUint32(file, crc32.ChecksumIEEE(file))); !errors.Is(err, want) {
			t.Errorf("version %d: got %v, want %v", version, err, want)
		}
	}
}

func TestKind(t *testing.T) {
	if kind, err := Kind([]byte(sampleFile)); kind != "test" || err != nil {
		t.Errorf("got %q and %v", kind, err)
	}
	err := Unmarshal([]byte(sampleFile), "other", func(*Codec) { t.Error("the body of another kind was read") })
	if !errors.Is(err, ErrKind) || !strings.Contains(err.Error(), `"test"`) {
		t.Errorf("got %v", err)
	}
}

func TestBadBodyUnderAGoodChecksum(t *testing.T) {
	for _, bad := range []struct {
		words []uint64
		why   string
	}{
		{[]uint64{1, 1}, "ends inside the model"},
		{[]uint64{1, 2, 0, 0}, "neither 0 nor 1"},
		{[]uint64{1, 1, 0, 2, 0}, "longer than the file"},
		{[]uint64{1, 1, 0, 1 << 30}, "longer than the file"},
		{[]uint64{1, 1, math.MaxUint64, 0}, "longer than the file"},
		{[]uint64{1, 1, 0, 0, 0}, "bytes after the model"},
	} {
		file, _ := Marshal("test", func(c *Codec) {
			for _, word := range bad.words {
				c.Uint64(&word)
			}
		})
		if _, err := read(file); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), bad.why) {
			t.Errorf("%v: got %v, want %q", bad.words, err, bad.why)
		}
	}
}

func TestIntIsNeverTruncated(t *testing.T) {
	wide := int64(1<<32 + 5)
	file, _ := Marshal("test", func(c *Codec) { c.Int64(&wide) })
	var got int
	if err := Unmarshal(file, "test", func(c *Codec) { c.Int(&got) }); err == nil && int64(got) != wide {
		t.Errorf("got %d, want %d or an error", got, wide)
	}
}

func TestInconsistentModelIsNotWritten(t *testing.T) {
	file, err := Marshal("test", func(c *Codec) { c.Require(false, "first"); c.Require(false, "second") })
	if file != nil || err == nil || !strings.Contains(err.Error(), "first") {
		t.Errorf("got %q and %v", file, err)
	}
}
