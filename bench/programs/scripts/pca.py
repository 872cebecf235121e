"""The principal components that explain 95% of a table's variance, with scikit-learn."""

import sys

import numpy as np
from sklearn.decomposition import PCA

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
samples, features, factors = int(40_000 * scale), int(4000 * scale), int(500 * scale)

rng = np.random.default_rng(0)
x = rng.standard_normal((samples, factors)) @ rng.standard_normal((factors, features))
x += rng.standard_normal((samples, features))

pca = PCA(n_components=0.95)
scores = pca.fit_transform(x)
print("components:", pca.n_components_)
print("largest variance:", pca.explained_variance_[0])
print("noise variance:", pca.noise_variance_)
print("reconstruction error:", np.linalg.norm(pca.inverse_transform(scores) - x))
