package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/kernreg/kernreg/bench/internal/suite"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/mat"
)

func init() {
	suite.Register(suite.Case{ID: "kin40k", Work: "tuned fits of kin40k's fold 0 by rank (limit: RMSE 0.072 for the exact one)", Run: studyKin40k})
	suite.Register(suite.Case{ID: "long-file", Work: "kernreg fit --rank 1000 on long files (limit: 500 MB)", Run: studyLongFile})
	suite.Register(suite.Case{ID: "drift", Work: "an online window after many slides, against a fresh fit (limit: 1e-8)", Run: studyDrift})
}

func studyKin40k(b *suite.Bench) error {
	train, test, err := publicSplit("kin40k", 0)
	if err != nil {
		return err
	}
	n := suite.Size(b, 2000, len(train.Y))
	data := firstRows(train, n)
	var rows []string
	for _, fit := range []struct {
		name string
		krr.Regressor
	}{{"--rank 1000", krr.Regressor{Rank: 1000}}, {"default", krr.Regressor{}}, {"--memory 8GB", krr.Regressor{MaxMemory: 8e9}}} {
		if !b.Wants(fit.name) {
			continue
		}
		start := time.Now()
		model, err := fit.Fit(b.Ctx, data)
		if err != nil {
			return err
		}
		took, summary := time.Since(start), model.Summary()
		rmse, err := heldOutRMSE(model, test)
		if err != nil {
			return err
		}
		rank := "exact"
		if centres, low := summary.Detail("rank"); low {
			rank = fmt.Sprint(centres)
		}
		rows = append(rows, fmt.Sprintf("%s\t%d\t%s\t%s\t%.4f\t%.4f\t%s", fit.name, n, rank, summary.Kernel, summary.Error.RMSE, rmse, suite.Duration(took.Seconds())))
	}
	b.Table("fit\trows\trank\tkernel\theld-out RMSE\ttest RMSE\ttime", rows...)
	return nil
}

// studyLongFile lengthens one file, and fits it at each length.
func studyLongFile(b *suite.Bench) error {
	binary, err := buildProgram(b, "cmd/kernreg")
	if err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(b.Peers.Dir(), "long.csv"))
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	var rows []string
	written := 0
	for _, n := range suite.Sizes(b, []int{100_000}, []int{1_000_000, 3_000_000, 10_000_000}) {
		if err := appendRows(file, written, n); err != nil {
			return err
		}
		written = n
		out, took, peak, err := watch(exec.CommandContext(b.Ctx, binary, "fit", file.Name(), "--rank", "1000", "--json"))
		var result struct {
			Rows int     `json:"rows"`
			RMSE float64 `json:"cv_rmse"`
		}
		if err = errors.Join(err, json.Unmarshal(out, &result)); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
		out, refusal, _, _ := watch(exec.CommandContext(b.Ctx, binary, "fit", file.Name(), "--rank", "exact"))
		if !bytes.Contains(out, []byte("bytes")) {
			return fmt.Errorf("an exact fit of %d rows was not refused: %s", n, out)
		}
		info, err := file.Stat()
		if err != nil {
			return err
		}
		rows = append(rows, fmt.Sprintf("%d\t%.0f MB\t%s\t%.0f MB\t%.4f\t%s",
			result.Rows, float64(info.Size())/1e6, suite.Duration(took), peak/1e6, result.RMSE, suite.Duration(refusal)))
	}
	b.Table("rows\tfile\ttime\tpeak memory\theld-out RMSE (noise: 0.1)\t--rank exact refused in", rows...)
	return nil
}

// appendRows writes rows [lo, hi) of a smoothData table, to six digits.
func appendRows(file *os.File, lo, hi int) error {
	const batch = 100_000
	w := bufio.NewWriter(file)
	if lo == 0 {
		fmt.Fprintln(w, "x1,x2,x3,x4,x5,x6,x7,x8,y")
	}
	var line []byte
	for ; lo < hi; lo += batch {
		data := smoothData(min(batch, hi-lo), ridgeColumns, uint64(lo))
		for i, y := range data.Y {
			line = line[:0]
			for _, v := range data.X.Row(i) {
				line = append(strconv.AppendFloat(line, v, 'g', 6, 64), ',')
			}
			line = append(strconv.AppendFloat(line, y, 'g', 6, 64), '\n')
			if _, err := w.Write(line); err != nil {
				return err
			}
		}
	}
	return w.Flush()
}

// watch runs a command, and returns its output, seconds and peak resident bytes. The peak
// is read while it runs, as the one reported at its exit starts from this process's.
func watch(command *exec.Cmd) (output []byte, seconds, peak float64, err error) {
	var out bytes.Buffer
	command.Stdout, command.Stderr = &out, &out
	start, done := time.Now(), make(chan error)
	if err := command.Start(); err != nil {
		return nil, 0, 0, err
	}
	go func() { done <- command.Wait() }()
	for {
		select {
		case err := <-done:
			return out.Bytes(), time.Since(start).Seconds(), peak, err
		case <-time.After(10 * time.Millisecond):
			if resident, err := peakResident(strconv.Itoa(command.Process.Pid)); err == nil {
				peak = resident
			}
		}
	}
}

func studyDrift(b *suite.Bench) error {
	const window = 500
	slides := suite.Size(b, 5000, 100_000)
	data, queries := smoothData(window+slides, ridgeColumns, 1), normalMatrix(1000, ridgeColumns, 2)
	var rows []string
	for _, lambda := range []float64{0.1, 1e-6} {
		r := givenRidge
		r.Lambda = estim.Fixed(lambda)
		online, err := r.Online(b.Ctx, estim.Data{X: mat.NewDense(0, ridgeColumns, nil)}, window)
		for i := 0; err == nil && i < len(data.Y); i++ {
			err = online.Add(data.X.Row(i), data.Y[i])
		}
		if err != nil {
			return err
		}
		fresh, err := r.Fit(b.Ctx, estim.Data{X: data.X.Slice(slides, slides+window, 0, ridgeColumns), Y: data.Y[slides:]})
		if err != nil {
			return err
		}
		want, err := predictions(fresh, queries)
		worst := 0.0
		for i := 0; err == nil && i < len(want); i++ {
			var got float64
			got, err = online.Predict(queries.Row(i))
			worst = max(worst, got-want[i], want[i]-got)
		}
		if err != nil {
			return err
		}
		rows = append(rows, fmt.Sprintf("%d\t%d\t%g\t%.1e", window, slides, lambda, worst))
	}
	b.Table("window\tslides\tlambda\tlargest difference in 1,000 predictions", rows...)
	return nil
}
