// Embedded loads a model and predicts once, and prints how long that took.
package main

import (
	"fmt"
	"os"
	"time"

	"github.com/kernreg/kernreg/estim/krr"
)

func main() {
	file, err := os.ReadFile(os.Args[1])
	start := time.Now()
	var model krr.Model
	if err == nil {
		err = model.UnmarshalBinary(file)
	}
	var y float64
	if err == nil {
		y, err = model.Predict(make([]float64, model.Schema().Len()))
	}
	fmt.Println(time.Since(start).Seconds(), y, err)
	if err != nil {
		os.Exit(1)
	}
}
