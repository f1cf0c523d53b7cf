package linear_test

import (
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/linear"
	"github.com/kernreg/kernreg/internal/shareddata"
	"github.com/kernreg/kernreg/mat"
)

// readNIST returns a problem and its certified coefficients and standard errors,
// the intercept's first. Powers of the one predictor make up any missing columns.
func readNIST(t *testing.T, name string) (data estim.Data, coef, stdErr []float64) {
	text, err := os.ReadFile(shareddata.Path(t, "nist/"+name+".dat"))
	if err != nil {
		t.Fatal(err)
	}
	number := func(field string) float64 {
		v, err := strconv.ParseFloat(field, 64)
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
	var x []float64
	for line, text := range strings.Split(string(text), "\n") {
		fields := strings.Fields(text)
		if line < 60 && len(fields) == 3 && fields[0][0] == 'B' {
			if coef == nil && fields[0] != "B0" {
				coef, stdErr = []float64{0}, []float64{0}
			}
			coef, stdErr = append(coef, number(fields[1])), append(stdErr, number(fields[2]))
		}
		if line < 60 || len(fields) == 0 {
			continue
		}
		data.Y = append(data.Y, number(fields[0]))
		for j := 1; j < len(coef); j++ {
			if j < len(fields) {
				x = append(x, number(fields[j]))
			} else {
				x = append(x, x[len(x)-1]*number(fields[1]))
			}
		}
	}
	data.X = mat.NewDense(len(data.Y), len(coef)-1, x)
	return data, coef, stdErr
}

// digits returns the number of leading digits that agree, up to the 15 that NIST gives.
func digits(got, want float64) float64 {
	miss := math.Abs(got - want)
	if want != 0 {
		miss /= math.Abs(want)
	}
	return min(15, -math.Log10(miss))
}

// Each floor but Filip's is one digit under the better of numpy.linalg.qr and dgelsy, on MKL.
func TestOLSMatchesNISTsCertifiedValues(t *testing.T) {
	for name, floor := range map[string]float64{
		"Norris": 11.7, "Pontius": 11.2, "NoInt1": 13.7, "NoInt2": 14, "Filip": 6.5, "Longley": 10,
		"Wampler1": 8.6, "Wampler2": 11.6, "Wampler3": 8.4, "Wampler4": 8.4, "Wampler5": 6.1,
	} {
		data, coef, stdErr := readNIST(t, name)
		model, err := linear.OLS{NoIntercept: coef[0] == 0, Diagnose: true}.Fit(t.Context(), data)
		if err != nil {
			t.Fatal(err)
		}
		s := model.Summary()
		intercept, _ := s.Intercept.Get()
		interceptErr, _ := s.Detail("intercept_se")
		least, leastErr := digits(intercept, coef[0]), digits(interceptErr, stdErr[0])
		for j, c := range s.Coefficients {
			se, _ := c.StdErr.Get()
			least, leastErr = min(least, digits(c.Value, coef[j+1])), min(leastErr, digits(se, stdErr[j+1]))
		}
		t.Logf("%-8s %4.1f digits, standard errors %4.1f", name, least, leastErr)
		if !(least >= floor && leastErr >= 6.5) || s.Warned(estim.WarnAliased) {
			t.Errorf("%s: want %.1f digits and no aliased column; warnings: %v", name, floor, s.Warnings)
		}
	}
}
