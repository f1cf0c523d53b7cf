module github.com/kernreg/kernreg/bench

go 1.26.0

require (
	github.com/klauspost/cpuid/v2 v2.4.2
	github.com/kernreg/kernreg v0.0.0
	golang.org/x/sys v0.50.0
	gonum.org/v1/gonum v0.17.0
)

replace github.com/kernreg/kernreg => ../
