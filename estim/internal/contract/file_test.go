package contract

import (
	"bytes"
	"errors"
	"reflect"
	"testing"

	"github.com/kernreg/kernreg/estim"
)

func TestLoadedModelIsTheSavedOne(t *testing.T) {
	forEachModel(t, func(t *testing.T, e entry, _ estim.Data, model estim.Model) {
		loaded, file := e.empty(), save(t, model)
		if err := loaded.UnmarshalBinary(file); err != nil {
			t.Fatal(err)
		}
		// A failed read must leave the model as it was, and a good one must keep none of the file.
		if err := loaded.UnmarshalBinary(file[:len(file)-1]); !errors.Is(err, estim.ErrDamagedFile) {
			t.Errorf("a cut file: got %v", err)
		}
		clear(file)
		if got, want := predict(t, loaded, queries()), predict(t, model, queries()); !identical(got, want) {
			t.Errorf("predictions are %v, want %v", got, want)
		}
		if got, want := bounds(t, loaded, 0.9), bounds(t, model, 0.9); !within(rounding, got, want) {
			t.Errorf("intervals end at %v, want %v", got, want)
		}
		if !bytes.Equal(save(t, loaded), save(t, model)) || loaded.Summary().String() != model.Summary().String() || loaded.HeldOut() != nil {
			t.Errorf("got\n%v\nwant\n%v", loaded.Summary(), model.Summary())
		}
	})
}

func TestFileOfAnotherKindIsRefused(t *testing.T) {
	forEachModel(t, func(t *testing.T, e entry, _ estim.Data, model estim.Model) {
		file := save(t, model)
		for _, other := range estimators {
			if reader := other.empty(); reflect.TypeOf(reader) != reflect.TypeOf(e.empty()) {
				if err := reader.UnmarshalBinary(file); !errors.Is(err, estim.ErrFileKind) {
					t.Fatalf("%T: got %v", reader, err)
				}
			}
		}
	})
}
