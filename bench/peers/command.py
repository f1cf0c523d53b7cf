"""What the kernreg command does, with pandas and scikit-learn."""

import numpy as np
import pandas as pd
from sklearn.kernel_ridge import KernelRidge

from ridge import gamma


def predict(x, y, path, bandwidth, ridge):
    model = KernelRidge(alpha=ridge, kernel="rbf", gamma=gamma(bandwidth)).fit(x, y)
    # One call would hold a 16 GB kernel matrix. Blocks that fit in the cache are faster, too.
    block = 1000

    def run():
        queries = pd.read_csv(path).to_numpy()
        parts = [model.predict(queries[i : i + block]) for i in range(0, len(queries), block)]
        pd.DataFrame({"prediction": np.concatenate(parts)}).to_csv("theirs.csv", index=False)

    return run, lambda _: pd.read_csv("theirs.csv")["prediction"].to_numpy()


def read(path, slopes, intercept):
    return lambda: pd.read_csv(path), lambda table: table.to_numpy() @ slopes + intercept
