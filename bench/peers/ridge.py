"""Kernel ridge with given parameters, and its parts."""

import ctypes
import platform
import subprocess

import numpy as np
from scipy.linalg.lapack import dpotrf
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel


def gamma(bandwidth):
    return 0.5 / bandwidth**2


def cholesky(x, bandwidth, ridge):
    gram = rbf_kernel(x, gamma=gamma(bandwidth)).T  # column-major, so that LAPACK gets no copy
    gram[np.diag_indices_from(gram)] += ridge
    work = np.empty_like(gram)

    def run():
        return dpotrf(work, lower=True, clean=False, overwrite_a=True)[0]

    return run, lambda factor: factor[-1], lambda: np.copyto(work, gram)


def matrix(x, bandwidth):
    return lambda: rbf_kernel(x, gamma=gamma(bandwidth)), lambda gram: gram.sum(axis=1)


def fit(x, y, queries, bandwidth, ridge):
    model = KernelRidge(alpha=ridge, kernel="rbf", gamma=gamma(bandwidth))
    return lambda: model.fit(x, y), lambda fitted: fitted.predict(queries)


def predict(x, y, queries, bandwidth, ridge):
    model = KernelRidge(alpha=ridge, kernel="rbf", gamma=gamma(bandwidth)).fit(x, y)
    return lambda: model.predict(queries), lambda predictions: predictions


def predict_in_c(x, y, queries, bandwidth, ridge):
    """One call from Python makes a call of predict.c's function for each query."""
    n, p = x.shape
    flags = ["-O3", "-march=native", "-ffast-math", "-fPIC", f"-DN={n}", f"-DP={p}"]
    if platform.machine() == "x86_64":
        flags.append("-mprefer-vector-width=512")
    subprocess.run(["gcc", *flags, "-c", "predict.c"], check=True)
    # Linked with -ffast-math, the library would switch off subnormals in this whole process.
    subprocess.run(["gcc", "-shared", "-o", "predict.so", "predict.o", "-lm"], check=True)
    predict_each = ctypes.CDLL("./predict.so").predict_each

    model = KernelRidge(alpha=ridge, kernel="rbf", gamma=gamma(bandwidth)).fit(x, y)
    predictions = np.empty(len(queries))
    arrays = [predictions, queries, np.ascontiguousarray(x.T), model.dual_coef_]
    args = [a.ctypes for a in arrays] + [ctypes.c_double(gamma(bandwidth)), len(queries)]
    return lambda: predict_each(*args), lambda _: predictions
