"""Low-rank kernel ridge."""

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline


def nystroem(x, y, queries, targets, bandwidth, ridge, rank):
    model = make_pipeline(
        Nystroem(gamma=0.5 / bandwidth**2, n_components=int(rank), random_state=0),
        Ridge(alpha=ridge, copy_X=False),
    )
    return lambda: model.fit(x, y), lambda fitted: [np.sqrt(np.mean((fitted.predict(queries) - targets) ** 2))]
