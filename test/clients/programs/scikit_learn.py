import numpy as np
import sklearn
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import linear_kernel

random = np.random.default_rng(1)
x, weights = random.standard_normal((120, 40)), random.standard_normal(40)

assert np.allclose(linear_kernel(x, x.copy()), np.einsum("ik,jk", x, x))
assert np.allclose(Ridge(alpha=1e-10, solver="cholesky").fit(x, np.einsum("ik,k", x, weights)).coef_, weights)
for solver in ["full", "covariance_eigh"]:
    pca = PCA(svd_solver=solver).fit(x)
    scores = pca.transform(x)
    assert np.allclose(np.einsum("ki,kj", scores, scores) / (len(x) - 1), np.diag(pca.explained_variance_))
    assert np.allclose(pca.inverse_transform(scores), x)
print("ok scikit-learn", sklearn.__version__)
