package asm

// Spin keeps the multiply-add units busy for some microseconds, touching no memory,
// and returns the number of operations done. Benchmarks time it to find a core's peak.
func Spin() (flops float64) {
	const turns = 2048
	return 2*192*turns + spin(turns)
}

// spinGo, like its twins, returns one of its sums, which is 0.
func spinGo(n int) float64 {
	var s0, s1, s2, s3, s4, s5, s6, s7 float64
	for range n * 192 / 8 {
		s0, s1, s2, s3, s4, s5, s6, s7 = s0+s0*s0, s1+s1*s1, s2+s2*s2, s3+s3*s3, s4+s4*s4, s5+s5*s5, s6+s6*s6, s7+s7*s7
	}
	return s0 + s1 + s2 + s3 + s4 + s5 + s6 + s7
}
