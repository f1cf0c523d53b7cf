// Embed is an HTTP service that estimates rents with a model compiled into it.
//
//	go run ./examples/embed
//	curl -d '{"district": "harbour", "area": 70, "age": 15}' localhost:8080/rent
//
// A refitted model replaces that one without a pause in service:
//
//	kernreg fit examples/embed/rents.csv --out new.model
//	curl -T new.model localhost:8080/model
//
// Whoever reaches /model can replace the model, so a real service puts it behind its
// authentication. The rents are made up.
package main

import (
	_ "embed"
	"encoding/json"
	"flag"
	"io"
	"log"
	"net/http"
	"sync/atomic"
	"time"
)

//go:generate go run ../../cmd/kernreg fit rents.csv --target rent --rank 64 --out rents.model
//go:embed rents.model
var modelFile []byte

func main() {
	address := flag.String("listen", "localhost:8080", "the address to serve on")
	flag.Parse()
	handler, err := newService(modelFile)
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("serving on %s", *address)
	server := http.Server{Addr: *address, Handler: handler, ReadHeaderTimeout: 5 * time.Second}
	log.Fatal(server.ListenAndServe())
}

// A service needs no lock: an appraiser never changes, and a request keeps the one
// that it started with.
type service struct {
	current atomic.Pointer[appraiser]
}

func newService(file []byte) (http.Handler, error) {
	s := new(service)
	mux := http.NewServeMux()
	mux.HandleFunc("POST /rent", s.rent)
	mux.HandleFunc("PUT /model", s.replace)
	return mux, s.load(file)
}

// load leaves the current model in place unless the new one is fit for use.
func (s *service) load(file []byte) error {
	a, err := newAppraiser(file)
	if err == nil {
		s.current.Store(a)
	}
	return err
}

func (s *service) rent(w http.ResponseWriter, r *http.Request) {
	var f flat
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<10)).Decode(&f); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	result, err := s.current.Load().appraise(f)
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(result); err != nil {
		log.Print(err)
	}
}

func (s *service) replace(w http.ResponseWriter, r *http.Request) {
	file, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 64<<20))
	if err == nil {
		err = s.load(file)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}
