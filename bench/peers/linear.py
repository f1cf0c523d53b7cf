"""Tuned linear methods. Each answers with its RMSE on new rows."""

import numpy as np
from sklearn.linear_model import LassoCV, RidgeCV
from sklearn.model_selection import PredefinedSplit


def scored(model, x, y, queries, truth):
    return lambda: model.fit(x, y), lambda fitted: [np.sqrt(np.mean((fitted.predict(queries) - truth) ** 2))]


def lasso(x, y, folds, queries, truth):
    """Takes glmnet's path, which on a wide table is shorter and quicker than the default."""
    end = 1e-2 if len(x) < x.shape[1] else 1e-4
    return scored(LassoCV(cv=PredefinedSplit(folds), eps=end, n_jobs=-1), np.asfortranarray(x), y, queries, truth)


def ridge(x, y, folds, queries, truth):
    return scored(RidgeCV(alphas=np.logspace(-2, 6, 100)), x, y, queries, truth)
