package asm

const assembled = false

func dot(x, y []float64, n int) float64                         { return dotGo(x, y, n) }
func axpy(alpha float64, x, y []float64, n int)                 { axpyGo(alpha, x, y, n) }
func mul(d, x, y []float64, n int)                              { mulGo(d, x, y, n) }
func scale(alpha float64, x []float64, n int)                   { scaleGo(alpha, x, n) }
func panelMul(d, x, y []float64, n int)                         { panelMulGo(d, x, y, n) }
func panelTMul(d, x, y []float64, n int)                        { panelTMulGo(d, x, y, n) }
func transpose(d []float64, a, b int, s []float64, c, e, n int) { transposeGo(d, a, b, s, c, e, n) }
func update(h int, c []float64, c1, c2 int, a []float64, a1, a2 int, b []float64, b1, b2, w, d, s int, alpha float64) {
	updateGo(h, c, c1, c2, a, a1, a2, b, b1, b2, w, d, s, alpha)
}
func solve(h int, c []float64, c1, c2 int, a []float64, a1, a2 int, b []float64, w, d int, t float64) {
	solveGo(h, c, c1, c2, a, a1, a2, b, w, d, t)
}
func apply(p Profile, d []float64, n, degree int)           { applyGo(p, d, n, degree) }
func distances(m Metric, d, s, q, c []float64, n, p int)    { distancesGo(m, d, s, q, c, n, p) }
func sum(k Profile, s, c, q []float64, n, p, d int) float64 { return sumGo(k, s, c, q, n, p, d) }
func tiles(k Profile, s, c, q []float64, n, p, d int)       { tilesGo(k, s, c, q, n, p, d) }
func spread(m Metric, d, s, q, c []float64, n, p int)       { spreadGo(m, d, s, q, c, n, p) }
