"""Machine learning with scikit-learn, and with PyTorch on the CPU in single precision."""

import numpy as np
from bench.programs.job import Inputs, Job, Results, sketch

SKLEARN = Job("sklearn")
TORCH = Job("torch", tolerance=1e-3)


@Job("sklearn", tolerance=1e-3)  # Rounding changes the step at which the solver stops.
def logistic_regression(inputs: Inputs) -> Results:
    from sklearn.linear_model import LogisticRegression

    x = inputs.matrix(inputs.size(40_000), inputs.size(2500))
    y = x @ inputs.rng.standard_normal(int(x.shape[1])) > inputs.rng.standard_normal(len(x))
    y[:2] = False, True  # A tiny sample could otherwise have one class.
    return {f"C = {c}": LogisticRegression(C=c, tol=1e-8, max_iter=1000).fit(x, y).coef_ for c in (0.01, 0.1, 1)}


@SKLEARN
def nmf(inputs: Inputs) -> Results:
    from sklearn.decomposition import NMF

    x = inputs.matrix(inputs.size(20_000), inputs.size(5000))
    x += 1
    model = NMF(inputs.size(40), init="random", max_iter=50, tol=0, random_state=0)
    return {"matrix": sketch(model.fit_transform(x), model.components_), "error": model.reconstruction_err_}


@SKLEARN
def pca(inputs: Inputs) -> Results:
    """The components that explain 95% of the variance."""
    from sklearn.decomposition import PCA

    x = inputs.matrix(inputs.size(14_000), inputs.size(2000))
    x *= np.geomspace(1, 0.01, x.shape[1])
    model = PCA(0.95, svd_solver="full")
    return {"matrix": sketch(model.inverse_transform(model.fit_transform(x))), "values": model.singular_values_}


@SKLEARN
def kernel_ridge(inputs: Inputs) -> Results:
    from sklearn.kernel_ridge import KernelRidge

    features = inputs.size(2000)
    x, x_test = inputs.matrix(inputs.size(6000), features), inputs.matrix(inputs.size(1500), features)
    y = np.sin(x @ inputs.rng.standard_normal(features) / np.sqrt(features))
    return {f"alpha = {a}": KernelRidge(alpha=a, kernel="rbf").fit(x, y).predict(x_test) for a in (0.01, 1)}


@TORCH
def mlp(inputs: Inputs) -> Results:
    """A multilayer perceptron in training."""
    import torch
    from torch import nn

    features, width, batch, classes = inputs.size(1000), inputs.size(3000), inputs.size(3000), 10
    torch.manual_seed(0)
    x = torch.from_numpy(inputs.matrix(4 * batch, features, dtype=np.float32))
    y = x[:, :classes].argmax(dim=1)
    hidden = [layer for n in (features, width, width, width) for layer in (nn.Linear(n, width), nn.GELU())]
    model = nn.Sequential(*hidden, nn.Linear(width, classes))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    for samples, labels in zip(x.split(batch), y.split(batch), strict=True):
        optimizer.zero_grad()
        outputs = model(samples)
        nn.functional.cross_entropy(outputs, labels).backward()
        optimizer.step()
    return {"outputs": sketch(outputs.detach().numpy()), "gradient": sketch(hidden[0].weight.grad.numpy())}


class Transformer:
    """Inference with about 600 million weights."""

    HEADS = 12

    def __init__(self, inputs: Inputs) -> None:
        import torch

        self.width = width = self.HEADS * inputs.size(170)

        def weights(rows: int, cols: int) -> torch.Tensor:
            return torch.from_numpy(inputs.matrix(rows * width, cols * width, (cols * width) ** -0.5, np.float32))

        self.layers = [(weights(3, 1), weights(1, 1), weights(4, 1), weights(1, 4)) for _ in range(12)]

    def run(self, inputs: Inputs, tokens: int, passes: int) -> Results:
        import torch
        from torch.nn import functional

        width, outputs = self.width, []
        for x in torch.from_numpy(inputs.matrix(passes * tokens, width, dtype=np.float32)).split(tokens):
            for attend, mix, up, down in self.layers:
                projected = functional.layer_norm(x, [width]) @ attend.T
                q, k, v = projected.view(tokens, 3, self.HEADS, -1).permute(1, 2, 0, 3)
                attended = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
                x = x + attended.transpose(0, 1).reshape(tokens, width) @ mix.T
                x = x + functional.gelu(functional.layer_norm(x, [width]) @ up.T) @ down.T
            outputs.append(x)
        return {"outputs": sketch(torch.cat(outputs).numpy())}


@TORCH
def transformer_prompt(inputs: Inputs) -> Results:
    return Transformer(inputs).run(inputs, tokens=inputs.size(250), passes=5)


@TORCH
def transformer_token(inputs: Inputs) -> Results:
    return Transformer(inputs).run(inputs, tokens=1, passes=40)
