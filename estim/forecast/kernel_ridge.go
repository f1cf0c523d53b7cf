package forecast

import (
	"context"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/kern"
)

// KernelRidge returns r as a method in which the target's own lags are also
// unpenalised linear terms, so that the kernel has only to explain what an
// autoregression leaves. A Bandwidth in r is in standard deviations of the window.
func KernelRidge(name string, r krr.Regressor) Method {
	if r.Workers == 0 {
		r.Workers = 1
	}
	fit := func(r krr.Regressor) estim.FitFunc {
		return func(ctx context.Context, data estim.Data) (estim.Model, error) {
			r := r
			r.Linear = OwnLags(data)
			if rows, columns := data.X.Dims(); len(r.Bandwidth) == 0 && rows < rowsPerBandwidth*columns {
				r.SharedBandwidth = true
			}
			return estim.Adapt(r)(ctx, data)
		}
	}
	refit := func(tuned estim.Summary) estim.FitFunc {
		fixed := r
		fixed.Bandwidth, fixed.SharedBandwidth, fixed.Lambda, fixed.Diagnose = tuned.Bandwidth, false, tuned.Lambda, false
		degree, _ := tuned.Detail("degree")
		if k, builtin := kern.Named(tuned.Kernel, int(degree)); builtin {
			fixed.Kernel = k
		}
		return fit(fixed)
	}
	return Method{Name: name, Fit: fit(r), Refit: refit}
}

// rowsPerBandwidth is the fewest pairs for each column at which the columns get a
// bandwidth each. Series are noisy, and with fewer the search fits the noise.
const rowsPerBandwidth = 5
