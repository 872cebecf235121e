"""Kernel ridge regression with scikit-learn, choosing the penalty on held-out data."""

import sys

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import train_test_split

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
samples, features = int(15_000 * scale), int(2048 * scale)

rng = np.random.default_rng(0)
x = rng.standard_normal((samples, features))
y = np.sin(x @ rng.standard_normal(features) / np.sqrt(features)) + 0.1 * rng.standard_normal(samples)
x_train, x_test, y_train, y_test = train_test_split(x, y, test_size=0.2, random_state=0)

for alpha in (0.001, 0.01, 0.1, 1.0):
    model = KernelRidge(alpha=alpha, kernel="rbf", gamma=0.5 / features).fit(x_train, y_train)
    print(f"error with alpha {alpha}:", np.mean((model.predict(x_test) - y_test) ** 2))
