package kern

import (
	"github.com/kernreg/kernreg/asm"
)

// A Kernel measures the likeness of two points. The kernels of this package run on
// vector instructions, if given as values and not pointers. Any other type works too,
// through Eval, which must be symmetric and safe for concurrent use, and must not
// change or keep its arguments.
type Kernel interface {
	// Eval returns k(x, z) for points that are already divided by their bandwidths.
	Eval(x, z []float64) float64
}

// Below, u = x−z and r = ‖u‖.
type (
	// Gaussian is exp(−r²/2).
	Gaussian struct{}
	// Matern32 is (1 + √3·r)·exp(−√3·r), the Matérn kernel with ν = 3/2.
	Matern32 struct{}
	// Matern52 is (1 + √5·r + 5r²/3)·exp(−√5·r), the Matérn kernel with ν = 5/2.
	Matern52 struct{}
	// Laplacian is exp(−Σ|uⱼ|).
	Laplacian struct{}
	// Linear is x·z.
	Linear struct{}
	// Polynomial is (1 + x·z)^Degree, for a Degree up to [MaxDegree].
	Polynomial struct{ Degree int }
	// Epanechnikov is Π(1 − uⱼ²) where every |uⱼ| < 1, and 0 elsewhere.
	Epanechnikov struct{}
	// Tricube is Π(1 − |uⱼ|³)³ where every |uⱼ| < 1, and 0 elsewhere.
	Tricube struct{}
	// Uniform is 1 where every |uⱼ| < 1, and 0 elsewhere.
	Uniform struct{}
)

// MaxDegree is the highest degree of a [Polynomial].
const MaxDegree = 64

func (Gaussian) String() string     { return "gaussian" }
func (Matern32) String() string     { return "matern32" }
func (Matern52) String() string     { return "matern52" }
func (Laplacian) String() string    { return "laplacian" }
func (Linear) String() string       { return "linear" }
func (Polynomial) String() string   { return "polynomial" }
func (Epanechnikov) String() string { return "epanechnikov" }
func (Tricube) String() string      { return "tricube" }
func (Uniform) String() string      { return "uniform" }

// Eval implements [Kernel].
func (k Gaussian) Eval(x, z []float64) float64 { return formOf(k).eval(x, z) }

// Eval implements [Kernel].
func (k Matern32) Eval(x, z []float64) float64 { return formOf(k).eval(x, z) }

// Eval implements [Kernel].
func (k Matern52) Eval(x, z []float64) float64 { return formOf(k).eval(x, z) }

// Eval implements [Kernel].
func (k Laplacian) Eval(x, z []float64) float64 { return formOf(k).eval(x, z) }

// Eval implements [Kernel].
func (k Linear) Eval(x, z []float64) float64 { return formOf(k).eval(x, z) }

// Eval implements [Kernel].
func (k Polynomial) Eval(x, z []float64) float64 { return formOf(k).eval(x, z) }

// Eval implements [Kernel].
func (k Epanechnikov) Eval(x, z []float64) float64 { return formOf(k).eval(x, z) }

// Eval implements [Kernel].
func (k Tricube) Eval(x, z []float64) float64 { return formOf(k).eval(x, z) }

// Eval implements [Kernel].
func (k Uniform) Eval(x, z []float64) float64 { return formOf(k).eval(x, z) }

// Named returns the built-in kernel whose String is name. The degree is for a [Polynomial].
func Named(name string, degree int) (Kernel, bool) {
	for _, k := range []Kernel{
		Gaussian{}, Matern32{}, Matern52{}, Laplacian{}, Linear{}, Polynomial{degree}, Epanechnikov{}, Tricube{}, Uniform{},
	} {
		if formOf(k).name == name {
			return k, true
		}
	}
	return nil, false
}

// Name returns the name of a built-in kernel, or "custom" and false for any other.
func Name(k Kernel) (name string, builtin bool) {
	f := formOf(k)
	return f.name, f.own == nil
}

// Compact reports whether k is one of the built-in kernels that are zero outside
// a box. They suit local smoothing, and are not positive definite.
func Compact(k Kernel) bool { return formOf(k).compact() }

// A form is a kernel as the micro-kernels compute it: a profile of a metric.
type form struct {
	name    string
	metric  asm.Metric
	profile asm.Profile
	degree  int
	own     Kernel // the caller's kernel, to which the other fields don't apply
}

// formOf goes by the exact type: one that embeds a built-in kernel has its own Eval.
func formOf(k Kernel) form {
	smooth := func(name string, p asm.Profile) form { return form{name: name, metric: p.Metric(), profile: p} }
	switch k := k.(type) {
	case Gaussian:
		return smooth(k.String(), asm.Gaussian)
	case Matern32:
		return smooth(k.String(), asm.Matern32)
	case Matern52:
		return smooth(k.String(), asm.Matern52)
	case Laplacian:
		return smooth(k.String(), asm.Decay)
	case Linear:
		return smooth(k.String(), asm.Identity)
	case Polynomial:
		return form{name: k.String(), metric: asm.Products, profile: asm.Power, degree: k.Degree}
	case Epanechnikov:
		return form{name: k.String(), metric: asm.Epanechnikov}
	case Tricube:
		return form{name: k.String(), metric: asm.Tricube}
	case Uniform:
		return form{name: k.String(), metric: asm.Uniform}
	}
	return form{name: "custom", own: k}
}

func (f form) compact() bool { return f.own == nil && f.metric >= asm.Epanechnikov }

// smooth reports whether the kernel has fused micro-kernels and a slope.
func (f form) smooth() bool { return f.own == nil && f.metric < asm.Epanechnikov }

func (f form) eval(x, z []float64) float64 { return asm.Pair(f.metric, f.profile, f.degree, x, z) }

// slope returns the form g and factor c for which a smooth kernel's derivative by
// log hⱼ is c·g times column j's term in the metric.
func (f form) slope() (g form, c float64) {
	switch f.profile {
	case asm.Identity:
		f.profile, f.degree = asm.Power, 0
		return f, -2
	case asm.Power:
		c, f.degree = -2*float64(f.degree), f.degree-1
		return f, c
	case asm.Matern32:
		f.profile = asm.Slope32
	case asm.Matern52:
		f.profile = asm.Slope52
	}
	return f, 1
}
