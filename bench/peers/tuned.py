"""What a careful user of scikit-learn would fit to a table, with nothing tuned by hand."""

import warnings

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

warnings.filterwarnings("ignore", category=ConvergenceWarning)  # an irrelevant column ends at its bound


def fit_and_score(model, x, y, test_x, test_y):
    return lambda: model.fit(x, y), lambda fitted: [np.sqrt(np.mean((fitted.predict(test_x) - test_y) ** 2))]


def gaussian_process(x, **rest):
    p = x.shape[1]
    kernel = ConstantKernel() * RBF(np.full(p, np.sqrt(p))) + WhiteKernel(0.1)
    return fit_and_score(make_pipeline(StandardScaler(), GaussianProcessRegressor(kernel, normalize_y=True)), x, **rest)


def boosting(**args):
    return fit_and_score(HistGradientBoostingRegressor(random_state=0), **args)
