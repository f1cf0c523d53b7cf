// Package contract has only tests: the promises that every estimator keeps. A new
// estimator joins the list in this file, and with that runs through them all.
package contract

import (
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/estim/linear"
	"github.com/kernreg/kernreg/estim/local"
	"github.com/kernreg/kernreg/kern"
)

var estimators = []entry{
	enter("krr", krr.Regressor{}, searching),
	enter("krr given", krr.Regressor{Bandwidth: []float64{0.8}, Lambda: estim.Fixed(0.1)}, leading|inUnits),
	enter("krr laplacian", krr.Regressor{Kernel: kern.Laplacian{}, SharedBandwidth: true}, 0),
	enter("krr polynomial", krr.Regressor{Kernel: kern.Polynomial{Degree: 2}}, 0),
	enter("krr partly linear", krr.Regressor{Kernel: kern.Matern52{}, Linear: []string{"x1"}, LinearOnly: true}, 0),
	enter("krr low rank", krr.Regressor{Rank: 12}, 0),
	enter("krr low rank given", krr.Regressor{Rank: 12, Bandwidth: []float64{0.8}, Lambda: estim.Fixed(0.1)}, inUnits),

	enter("nw", local.NadarayaWatson{}, searching),
	enter("nw given", local.NadarayaWatson{Bandwidth: []float64{0.8}, TargetBandwidth: 0.3}, leading|inUnits),
	enter("local-linear", local.Polynomial{Degree: 1}, 0),
	enter("local-quadratic adaptive", local.Polynomial{Degree: 2, Adaptive: true}, 0),

	enter("ols", linear.OLS{}, leading),
	enter("ridge", linear.Ridge{}, 0),
	enter("pcr", linear.PCR{}, 0),
	enter("pls", linear.PLS{}, 0),
	enter("3prf", linear.ThreePass{}, 0),
	enter("lasso", linear.Lasso{}, searching),
	enter("elastic-net", linear.ElasticNet{}, 0),
	enter("forward", linear.Forward{}, 0),
	enter("backward", linear.Backward{}, 0),
	enter("stepwise", linear.Stepwise{}, 0),
	enter("best-subset", linear.BestSubset{}, 0),
	enter("csr", linear.CSR{}, 0),
}
