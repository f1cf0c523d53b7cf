package main

import (
	"errors"
	"fmt"

	"github.com/kernreg/kernreg/estim/krr"
)

// A flat is a request. Its numbers are pointers so that a missing one is not taken for 0.
type flat struct {
	District string   `json:"district"`
	Area     *float64 `json:"area"`
	Age      *float64 `json:"age"`
}

type appraisal struct {
	Rent         float64 `json:"rent"`
	Extrapolated bool    `json:"extrapolated"` // the flat is outside the range of the training data
}

// An appraiser is a model with the places of a flat's fields in its rows. They are found
// by name, as a refitted model may order its columns and levels differently.
type appraiser struct {
	model               krr.Model
	district, area, age int
}

const columns = 3

func newAppraiser(file []byte) (*appraiser, error) {
	a := new(appraiser)
	if err := a.model.UnmarshalBinary(file); err != nil {
		return nil, err
	}
	schema := a.model.Schema()
	if schema.Len() != columns {
		return nil, fmt.Errorf("the model has %d columns, and a flat has %d", schema.Len(), columns)
	}
	for name, place := range map[string]*int{"district": &a.district, "area": &a.area, "age": &a.age} {
		var ok bool
		if *place, ok = schema.Index(name); !ok {
			return nil, fmt.Errorf("the model has no column %q", name)
		}
	}
	if schema.Levels(a.district) == 0 || schema.Levels(a.area) > 0 || schema.Levels(a.age) > 0 {
		return nil, errors.New("the model must have district, and only that, as a category")
	}
	return a, nil
}

// appraise does not allocate, except to return an error.
func (a *appraiser) appraise(f flat) (appraisal, error) {
	if f.Area == nil || f.Age == nil {
		return appraisal{}, errors.New("a flat needs an area and an age")
	}
	schema := a.model.Schema()
	district, err := schema.Code(a.district, f.District)
	if err != nil {
		return appraisal{}, err
	}
	var row [columns]float64
	row[a.district], row[a.area], row[a.age] = district, *f.Area, *f.Age
	rent, err := a.model.Predict(row[:])
	return appraisal{rent, !schema.InRange(row[:])}, err
}
