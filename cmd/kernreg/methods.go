package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/table"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/estim/linear"
	"github.com/kernreg/kernreg/estim/local"
	"github.com/kernreg/kernreg/kern"
)

// settings are what an estimator is made from. The zero value tunes everything.
type settings struct {
	Kernel          string     `group:"settings" placeholder:"K" help:"For krr: gaussian, matern32, matern52, laplacian, polynomial or linear. For nw and local-*: gaussian, epanechnikov, tricube or uniform."`
	Bandwidth       bandwidths `group:"settings" placeholder:"H,..." help:"In each column's own units: one for all, or one each. For krr, the word shared tunes a single one."`
	Lambda          param      `group:"settings" placeholder:"L" help:"The penalty of krr, ridge, lasso and elastic-net."`
	NoIntercept     bool       `group:"settings" help:"Leave out the constant term."`
	Degree          count      `group:"settings" placeholder:"D" help:"Of the polynomial kernel."`
	Linear          []string   `group:"settings" placeholder:"COL" help:"For krr: columns that also get an unpenalised slope, so that their trend extrapolates."`
	LinearOnly      bool       `group:"settings" help:"Keep the --linear columns out of the kernel."`
	Rank            rank       `group:"settings" placeholder:"M|exact" help:"For krr: fit on at most this many centres, or on all rows (default: exact if --memory allows)."`
	Neighbors       neighbors  `group:"settings" placeholder:"K|auto" help:"For nw and local-*: adapt the bandwidth to reach this many rows."`
	TargetBandwidth param      `group:"settings" placeholder:"H" help:"For nw and local-*: the target's bandwidth, behind quantiles and intervals."`
	Components      count      `group:"settings" placeholder:"K" help:"Of pcr, pls and 3prf; or the size of the subset that a method selects."`
	Mix             param      `group:"settings" placeholder:"A" help:"For elastic-net: the LASSO's share of the penalty."`
	Criterion       string     `group:"settings" placeholder:"C" help:"What tuning minimises: cv (default), aic or, for subsets, bic."`
	NoScale         bool       `group:"settings" help:"Don't standardise the columns of a linear method."`

	Diagnose  bool                 `kong:"-"`
	Seed      uint64               `kong:"-"`
	Workers   int                  `kong:"-"`
	MaxMemory int64                `kong:"-"`
	Progress  func(estim.Progress) `kong:"-"`
}

// A method is a value of --method.
type method struct {
	name    string
	flags   string // the settings that apply to it
	kernels string
	build   func(settings) estim.FitFunc // from settings that check accepts
}

const (
	krrFlags     = "kernel bandwidth lambda no-intercept degree linear linear-only rank"
	localFlags   = "kernel bandwidth neighbors target-bandwidth criterion"
	linearFlags  = "no-intercept no-scale"
	subsetFlags  = linearFlags + " components criterion"
	krrKernels   = "gaussian matern32 matern52 laplacian polynomial linear"
	localKernels = "gaussian epanechnikov tricube uniform"
)

var methods = []method{
	{"krr", krrFlags, krrKernels, func(s settings) estim.FitFunc { return estim.Adapt(s.krr()) }},
	{"nw", localFlags, localKernels, func(s settings) estim.FitFunc { return estim.Adapt(s.local(0)) }},
	{"local-linear", localFlags, localKernels, func(s settings) estim.FitFunc { return estim.Adapt(s.local(1)) }},
	{"local-quadratic", localFlags, localKernels, func(s settings) estim.FitFunc { return estim.Adapt(s.local(2)) }},
	{"ols", linearFlags, "", func(s settings) estim.FitFunc { return estim.Adapt(s.ols()) }},
	{"ridge", linearFlags + " lambda", "", func(s settings) estim.FitFunc { return estim.Adapt(s.ridge()) }},
	{"lasso", linearFlags + " lambda", "", func(s settings) estim.FitFunc { return estim.Adapt(s.lasso()) }},
	{"elastic-net", linearFlags + " lambda mix", "", func(s settings) estim.FitFunc { return estim.Adapt(s.elasticNet()) }},
	{"forward", subsetFlags, "", func(s settings) estim.FitFunc { return estim.Adapt(s.subset()) }},
	{"backward", subsetFlags, "", func(s settings) estim.FitFunc { return estim.Adapt(linear.Backward(s.subset())) }},
	{"stepwise", subsetFlags, "", func(s settings) estim.FitFunc { return estim.Adapt(linear.Stepwise(s.subset())) }},
	{"best-subset", subsetFlags, "", func(s settings) estim.FitFunc { return estim.Adapt(linear.BestSubset(s.subset())) }},
	{"pcr", linearFlags + " components", "", func(s settings) estim.FitFunc { return estim.Adapt(s.components()) }},
	{"pls", linearFlags + " components", "", func(s settings) estim.FitFunc { return estim.Adapt(linear.PLS(s.components())) }},
	{"3prf", linearFlags + " components", "", func(s settings) estim.FitFunc { return estim.Adapt(linear.ThreePass(s.components())) }},
	{"csr", linearFlags + " components", "", func(s settings) estim.FitFunc { return estim.Adapt(s.csr()) }},
}

func methodNames() []string {
	var names []string
	for _, m := range methods {
		names = append(names, m.name)
	}
	return names
}

func findMethod(name string) (method, error) {
	i := slices.IndexFunc(methods, func(m method) bool { return table.Fold(m.name) == table.Fold(name) })
	if i < 0 {
		return method{}, fmt.Errorf("no method is named %q; the methods are %s", name, strings.Join(methodNames(), ", "))
	}
	return methods[i], nil
}

func (m method) takes(flag string) bool { return slices.Contains(strings.Fields(m.flags), flag) }

// check refuses settings that m would ignore. The flags that set them are given by name.
func (m method) check(s settings, given []string) error {
	for _, flag := range given {
		if !m.takes(flag) {
			takers := slices.DeleteFunc(methodNames(), func(name string) bool {
				other, _ := findMethod(name)
				return !other.takes(flag)
			})
			return fmt.Errorf("--%s does not apply to --method %s; it is for %s", flag, m.name, strings.Join(takers, ", "))
		}
	}
	kernels := strings.Fields(m.kernels)
	h, hGiven := s.TargetBandwidth.Get()
	switch {
	case s.Kernel != "" && !slices.Contains(kernels, s.Kernel):
		return fmt.Errorf("--kernel: %s takes %s, not %q", m.name, strings.Join(kernels, ", "), s.Kernel)
	case s.Degree > 0 && s.Kernel != "" && s.Kernel != "polynomial":
		return fmt.Errorf("--degree is for the polynomial kernel, not %s", s.Kernel)
	case s.Degree > kern.MaxDegree:
		return fmt.Errorf("--degree is at most %d", kern.MaxDegree)
	case s.Bandwidth.shared && m.name != "krr":
		return errors.New("--bandwidth shared is for krr only")
	case s.LinearOnly && len(s.Linear) == 0:
		return errors.New("--linear-only needs the columns that --linear names")
	case hGiven && h <= 0:
		return errors.New("--target-bandwidth must be above 0")
	}
	return nil
}

// fixedAt returns s with the parameters of a fit, which leaves nothing to tune.
func (s settings) fixedAt(fit estim.Summary) settings {
	s.Kernel, s.Bandwidth, s.Lambda.Param = fit.Kernel, bandwidths{values: fit.Bandwidth}, fit.Lambda
	for _, d := range fit.Details {
		switch d.Name {
		case "components", "size":
			s.Components = count(d.Value)
		case "degree":
			s.Degree = count(d.Value)
		case "mix":
			s.Mix.Param = estim.Fixed(d.Value)
		case "neighbors":
			s.Neighbors = neighbors{count: count(d.Value)}
		}
	}
	return s
}

// kernel returns nil if the kernel is to be tuned. A degree implies the polynomial.
func (s settings) kernel() kern.Kernel {
	if s.Degree > 0 || s.Kernel == "polynomial" {
		return kern.Polynomial{Degree: int(s.Degree)}
	}
	if k, ok := kern.Named(s.Kernel, 0); ok {
		return k
	}
	return nil
}

func (s settings) krr() krr.Regressor {
	return krr.Regressor{
		Kernel: s.kernel(), Bandwidth: s.Bandwidth.values, SharedBandwidth: s.Bandwidth.shared, Lambda: s.Lambda.Param,
		NoIntercept: s.NoIntercept, Linear: s.Linear, LinearOnly: s.LinearOnly, Rank: int(s.Rank),
		Diagnose: s.Diagnose, Seed: s.Seed, Workers: s.Workers, MaxMemory: s.MaxMemory, Progress: s.Progress,
	}
}

func (s settings) local(degree int) local.Polynomial {
	targetBandwidth, _ := s.TargetBandwidth.Get()
	return local.Polynomial{
		Degree: degree, Kernel: s.kernel(), Bandwidth: s.Bandwidth.values, TargetBandwidth: targetBandwidth,
		Neighbors: int(s.Neighbors.count), Adaptive: s.Neighbors.auto, Criterion: local.Criterion(s.Criterion),
		Diagnose: s.Diagnose, Seed: s.Seed, Workers: s.Workers, MaxMemory: s.MaxMemory, Progress: s.Progress,
	}
}

func (s settings) ols() linear.OLS {
	return linear.OLS{NoIntercept: s.NoIntercept, Diagnose: s.Diagnose, Workers: s.Workers, MaxMemory: s.MaxMemory, Progress: s.Progress}
}

func (s settings) ridge() linear.Ridge {
	return linear.Ridge{
		Lambda: s.Lambda.Param, NoScale: s.NoScale, NoIntercept: s.NoIntercept,
		Diagnose: s.Diagnose, Workers: s.Workers, MaxMemory: s.MaxMemory, Progress: s.Progress,
	}
}

func (s settings) lasso() linear.Lasso {
	return linear.Lasso{
		Lambda: s.Lambda.Param, NoScale: s.NoScale, NoIntercept: s.NoIntercept,
		Diagnose: s.Diagnose, Seed: s.Seed, Workers: s.Workers, MaxMemory: s.MaxMemory, Progress: s.Progress,
	}
}

func (s settings) elasticNet() linear.ElasticNet {
	return linear.ElasticNet{
		Lambda: s.Lambda.Param, Mix: s.Mix.Param, NoScale: s.NoScale, NoIntercept: s.NoIntercept,
		Diagnose: s.Diagnose, Seed: s.Seed, Workers: s.Workers, MaxMemory: s.MaxMemory, Progress: s.Progress,
	}
}

func (s settings) subset() linear.Forward {
	return linear.Forward{
		Size: int(s.Components), Criterion: linear.Criterion(s.Criterion), NoIntercept: s.NoIntercept,
		Diagnose: s.Diagnose, Seed: s.Seed, Workers: s.Workers, MaxMemory: s.MaxMemory, Progress: s.Progress,
	}
}

func (s settings) components() linear.PCR {
	return linear.PCR{
		Components: int(s.Components), NoScale: s.NoScale, NoIntercept: s.NoIntercept,
		Diagnose: s.Diagnose, Seed: s.Seed, Workers: s.Workers, MaxMemory: s.MaxMemory, Progress: s.Progress,
	}
}

func (s settings) csr() linear.CSR {
	return linear.CSR{
		Size: int(s.Components), NoIntercept: s.NoIntercept,
		Diagnose: s.Diagnose, Seed: s.Seed, Workers: s.Workers, MaxMemory: s.MaxMemory, Progress: s.Progress,
	}
}
