// A Gaussian kernel sum as one would write it in C for speed: N points and P
// columns known when compiling, and the points stored column by column, so that
// gcc vectorises over them and calls libmvec's exp.
#include <math.h>

static __attribute__((noinline)) double predict(const double *query, const double *points, const double *coef, double gamma) {
	double sum = 0;
	for (int i = 0; i < N; i++) {
		double squared = 0;
		for (int j = 0; j < P; j++) {
			double d = points[j * N + i] - query[j];
			squared += d * d;
		}
		sum += coef[i] * exp(-gamma * squared);
	}
	return sum;
}

void predict_each(double *dst, const double *queries, const double *points, const double *coef, double gamma, int rows) {
	for (int row = 0; row < rows; row++)
		dst[row] = predict(queries + row * P, points, coef, gamma);
}
