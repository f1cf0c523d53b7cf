package main

import (
	"bytes"
	"encoding/json"
	"math"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/mat"
)

const harbourFlat = `{"district": "harbour", "area": 70, "age": 15}`

func start(t *testing.T) http.Handler {
	t.Helper()
	handler, err := newService(modelFile)
	if err != nil {
		t.Fatalf("%v; run go generate here", err)
	}
	return handler
}

func send(handler http.Handler, method, path string, body []byte) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequest(method, path, bytes.NewReader(body)))
	return response
}

func ask(t *testing.T, handler http.Handler, request string) (result appraisal) {
	t.Helper()
	response := send(handler, "POST", "/rent", []byte(request))
	if err := json.Unmarshal(response.Body.Bytes(), &result); err != nil {
		t.Errorf("%s gave status %d: %s", request, response.Code, response.Body)
	}
	return result
}

// refitted has other columns first and other levels, and a rent of 9000 for harbourFlat.
func refitted(t *testing.T, area string) []byte {
	t.Helper()
	data := estim.Data{
		X: mat.NewDense(2, 3, []float64{15, 70, 0, 40, 30, 1}), Y: []float64{9000, 500},
		Columns: []estim.Column{{Name: "age"}, {Name: area}, {Name: "district", Levels: []string{"harbour", "airport"}}},
	}
	model, err := krr.Regressor{Bandwidth: []float64{5, 5, 0.5}, Lambda: estim.Fixed(0)}.Fit(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	file, err := model.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestEmbeddedModelAppraises(t *testing.T) {
	handler := start(t)
	// The data were made with a mean of 1504 for this flat, and noise of 4%.
	if got := ask(t, handler, harbourFlat); math.Abs(got.Rent/1504-1) > 0.04 || got.Extrapolated {
		t.Errorf("got %+v", got)
	}
	if got := ask(t, handler, `{"district": "north", "area": 900, "age": 1}`); !got.Extrapolated {
		t.Errorf("a palace gave %+v", got)
	}
	for _, request := range []string{`{"district": "moon", "area": 70, "age": 15}`, `{"district": "north", "area": 70}`, `{`} {
		if code := send(handler, "POST", "/rent", []byte(request)).Code; code/100 != 4 {
			t.Errorf("%s gave status %d", request, code)
		}
	}
}

func TestUnfitModelLeavesTheOldOneServing(t *testing.T) {
	handler := start(t)
	before := ask(t, handler, harbourFlat)
	for _, file := range [][]byte{modelFile[:len(modelFile)/2], refitted(t, "size")} {
		if code := send(handler, "PUT", "/model", file).Code; code != http.StatusBadRequest || ask(t, handler, harbourFlat) != before {
			t.Errorf("status %d, and then %+v", code, ask(t, handler, harbourFlat))
		}
	}
}

func TestSwapUnderConcurrentLoad(t *testing.T) {
	handler, next := start(t), refitted(t, "area")
	old := ask(t, handler, harbourFlat).Rent
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 100 {
				if rent := ask(t, handler, harbourFlat).Rent; rent != old && math.Abs(rent-9000) > 1e-6 {
					t.Errorf("%v is neither model's rent", rent)
				}
			}
		})
	}
	for i := range 20 {
		if code := send(handler, "PUT", "/model", [][]byte{modelFile, next}[i%2]).Code; code != http.StatusNoContent {
			t.Errorf("a swap gave status %d", code)
		}
	}
	wg.Wait()
	if rent := ask(t, handler, harbourFlat).Rent; math.Abs(rent-9000) > 1e-6 {
		t.Errorf("after the swap the rent is %v", rent)
	}
}

func TestAppraiseDoesNotAllocate(t *testing.T) {
	a, err := newAppraiser(modelFile)
	if err != nil {
		t.Fatal(err)
	}
	f := flat{"north", new(70.0), new(15.0)}
	if allocs := testing.AllocsPerRun(100, func() { _, err = a.appraise(f) }); allocs > 0 || err != nil {
		t.Errorf("%v allocations, and error %v", allocs, err)
	}
}
