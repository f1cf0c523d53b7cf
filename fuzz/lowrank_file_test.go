package fuzz

import (
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/estim/krr"
)

// largeAlter overwrites part of a file's body, and mends its checksum.
func largeAlter(file []byte, at uint16, with []byte) []byte {
	const header, sum = 20, 4
	file = slices.Clone(file)
	body := file[header : len(file)-sum]
	copy(body[int(at)%len(body):], with)
	binary.LittleEndian.PutUint32(file[len(file)-sum:], crc32.ChecksumIEEE(file[:len(file)-sum]))
	return file
}

// An altered plan or sums must give an error or a model, and never a panic.
func FuzzLowRankFiles(f *testing.F) {
	for at := uint16(0); at < 1600; at += 97 {
		f.Add(uint8(at), at, []byte{3})
	}
	f.Fuzz(func(t *testing.T, options uint8, at uint16, with []byte) {
		r := rig{t, rand.New(rand.NewPCG(uint64(options), 1)), false}
		c := newLargeCase(r, 9, options)
		c.Rank, c.Diagnose = 4, true
		if options&8 != 0 {
			c.data.Groups = []int{0, 0, 1, 1, 2, 2, 3, 3, 3}
		}
		plan, err := c.Plan(t.Context(), largeBatch(c.data))
		r.must(err)
		sums, err := plan.Sum(t.Context(), largeBatch(c.data))
		r.must(err)
		planFile, err := plan.MarshalBinary()
		r.must(err)
		sumsFile, err := sums.MarshalBinary()
		r.must(err)
		finish := func(plan *krr.Plan, sums *krr.Sums) {
			if model, err := plan.Model(t.Context(), sums); err == nil && model.Schema().Len() != len(c.data.Columns) {
				t.Errorf("the model has %d columns", model.Schema().Len())
			}
		}
		var otherPlan krr.Plan
		if otherPlan.UnmarshalBinary(largeAlter(planFile, at, with)) == nil {
			if own, err := otherPlan.Sum(t.Context(), largeBatch(c.data)); err == nil {
				finish(&otherPlan, own)
			}
		}
		var otherSums krr.Sums
		if otherSums.UnmarshalBinary(largeAlter(sumsFile, at, with)) == nil {
			finish(plan, &otherSums)
			if sums.Merge(&otherSums) == nil {
				finish(plan, sums)
			}
		}
	})
}
