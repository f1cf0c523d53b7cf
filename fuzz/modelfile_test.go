package fuzz

import (
	"bytes"
	"context"
	"encoding"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/estim/linear"
	"github.com/kernreg/kernreg/estim/local"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

func modelFileData() estim.Data {
	return estim.Data{
		X:       mat.NewDense(6, 2, []float64{0, 0, 1, 1, 2, 2, 3, 0, 4, 1, 5, 2}),
		Y:       []float64{1, 3, 2, 5, 4, 8},
		Weights: []float64{1, 2, 1, 2, 1, 2},
		Columns: []estim.Column{{}, {Levels: []string{"a", "b", "c"}}},
	}
}

func modelFileBatch(yield func(estim.Data, error) bool) { yield(modelFileData(), nil) }

var modelFilePlan = sync.OnceValues(func() (*krr.Plan, error) {
	return krr.Regressor{Bandwidth: []float64{1, 0.5}, Lambda: estim.Fixed(0.1), Rank: 3, Diagnose: true}.Plan(context.Background(), modelFileBatch)
})

// modelFileSeeds returns small files that between them use every part of the format.
func modelFileSeeds(tb testing.TB) (files [][]byte) {
	add := func(saved encoding.BinaryMarshaler, err error) {
		if err != nil {
			tb.Fatal(err)
		}
		file, err := saved.MarshalBinary()
		if err != nil {
			tb.Fatal(err)
		}
		files = append(files, file)
	}
	plan, err := modelFilePlan()
	add(plan, err)
	add(plan.Sum(tb.Context(), modelFileBatch))
	h, lambda := []float64{1, 0.5}, estim.Fixed(0.1)
	for _, fit := range []estim.FitFunc{
		estim.Adapt(krr.Regressor{Bandwidth: h, Lambda: lambda, Linear: []string{"x1"}, Diagnose: true}),
		estim.Adapt(krr.Regressor{Kernel: kern.Polynomial{Degree: 2}, Bandwidth: h, Lambda: lambda}),
		estim.Adapt(krr.Regressor{Bandwidth: h, Lambda: lambda, Rank: 3, Diagnose: true}),
		estim.Adapt(local.NadarayaWatson{Bandwidth: h, TargetBandwidth: 1}),
		estim.Adapt(local.Polynomial{Degree: 1, Kernel: kern.Tricube{}, Bandwidth: h, Neighbors: 4, TargetBandwidth: 1}),
		estim.Adapt(linear.OLS{}),
		estim.Adapt(linear.PLS{}),
	} {
		add(fit(tb.Context(), modelFileData()))
	}
	return files
}

// The frame, as docs/model-file.md gives it.
const modelFileLengthAt, modelFileBodyAt, modelFileSumSize = 12, 20, 4

// repairModelFile returns a copy whose length and checksum are right, so that its body is read.
func repairModelFile(file []byte) []byte {
	if len(file) < modelFileBodyAt+modelFileSumSize {
		return file
	}
	repaired := slices.Clone(file[:len(file)-modelFileSumSize])
	binary.LittleEndian.PutUint64(repaired[modelFileLengthAt:], uint64(len(file)))
	return binary.LittleEndian.AppendUint32(repaired, crc32.ChecksumIEEE(repaired))
}

func FuzzModelFile(f *testing.F) {
	for _, file := range modelFileSeeds(f) {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		checkModelFile(t, file)
		checkModelFile(t, repairModelFile(file))
	})
}

// Random changes rarely hit one field with a telling value, so this tries them at every place.
func TestModelFileWithAnyFieldChanged(t *testing.T) {
	words := []uint64{0, 1, 3, 1 << 31, math.MaxUint64, math.Float64bits(-1), math.Float64bits(math.MaxFloat64), math.Float64bits(math.Inf(1))}
	step := 1
	if testing.Short() {
		step = 37
	}
	for _, seed := range modelFileSeeds(t) {
		for at := modelFileBodyAt; at+8 <= len(seed); at += step {
			for _, word := range words {
				file := slices.Clone(seed)
				binary.LittleEndian.PutUint64(file[at:], word)
				if checkModelFile(t, repairModelFile(file)); t.Failed() {
					t.Fatalf("with %#x at byte %d of %q", word, at, seed)
				}
			}
		}
	}
}

// checkModelFile requires a typed error, or a model that is safe to use and to save.
func checkModelFile(t *testing.T, file []byte) {
	var model interface {
		encoding.BinaryMarshaler
		encoding.BinaryUnmarshaler
	}
	switch kind, _ := estim.FileKind(file); kind {
	case "krr-plan":
		model = new(krr.Plan)
	case "krr-sums":
		model = new(krr.Sums)
	case estim.KindLinear:
		model = new(linear.Model)
	case estim.KindLocal:
		model = new(local.Model)
	default:
		model = new(krr.Model)
	}
	if err := model.UnmarshalBinary(file); err != nil {
		reasons := []error{estim.ErrNotModelFile, estim.ErrDamagedFile, estim.ErrNewerFile, estim.ErrFileKind}
		if !slices.ContainsFunc(reasons, func(reason error) bool { return errors.Is(err, reason) }) {
			t.Errorf("an error of no known kind: %v", err)
		}
		return
	}
	switch loaded := model.(type) {
	case estim.Model:
		useLoadedModel(t, loaded)
	case *krr.Plan:
		if sums, err := loaded.Sum(t.Context(), modelFileBatch); err == nil {
			useLoadedSums(t, loaded, sums)
		}
	case *krr.Sums:
		plan, _ := modelFilePlan()
		useLoadedSums(t, plan, loaded)
	}

	// A file may spell one model in several ways, but what is written must read back as it is.
	saved, err := model.MarshalBinary()
	if err = errors.Join(err, model.UnmarshalBinary(saved)); err != nil {
		t.Errorf("the model can't be saved and read again: %v", err)
	} else if again, _ := model.MarshalBinary(); !bytes.Equal(again, saved) {
		t.Error("the model changes each time that it is saved")
	}
}

func useLoadedSums(t *testing.T, plan *krr.Plan, sums *krr.Sums) {
	if model, err := plan.Model(t.Context(), sums); err == nil {
		useLoadedModel(t, model)
	}
}

func useLoadedModel(t *testing.T, model estim.Model) {
	finiteUnless := func(what string, err error, values ...float64) {
		if err == nil && slices.ContainsFunc(values, func(v float64) bool { return v-v != 0 }) {
			t.Errorf("%s gives %v and no error", what, values)
		}
	}
	_ = model.Summary().String()
	row, dst := make([]float64, model.Schema().Len()), make([]float64, model.Schema().Len())
	for j := range row {
		row[j] = float64(max(model.Schema().Levels(j)-1, 0))
	}
	y, err := model.Predict(row)
	finiteUnless("Predict", err, y)
	finiteUnless("PredictBatch", model.PredictBatch(t.Context(), dst[:1], mat.NewDense(1, len(row), row)), dst[:1]...)
	if m, ok := model.(estim.GradientModel); ok {
		finiteUnless("Gradient", m.Gradient(dst, row), dst...)
	}
	if m, ok := model.(estim.IntervalModel); ok {
		if intervals, err := m.Intervals(t.Context(), mat.MaxMemory(16<<20)); err == nil {
			lower, upper, err := intervals.Interval(row, 0.9)
			finiteUnless("Interval", err, lower, upper)
		}
	}
}
