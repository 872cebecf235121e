import torch

n = 40
torch.manual_seed(1)
a, b = torch.randn(2, n, n, dtype=torch.float64)


def check(left, right, expected, tolerance=1e-9):
    """Multiplies without BLAS."""
    assert torch.allclose((left.unsqueeze(-1) * right.unsqueeze(-3)).sum(-2), expected, rtol=0, atol=tolerance)


check(a, b, a @ b)
check(a.float(), b.float(), a.float() @ b.float(), 1e-4)
batch = torch.stack([a, b])
check(batch, batch, torch.bmm(batch, batch))
spd = a @ a.T + n * torch.eye(n)
check(spd, torch.linalg.solve(spd, b), b)
lower = torch.linalg.cholesky(spd)
check(lower, lower.T, spd)
check(*torch.linalg.qr(a), a)
values, vectors = torch.linalg.eigh(spd)
check(vectors * values, vectors.T, spd)
u, s, vt = torch.linalg.svd(a)
check(u * s, vt, a)
print("ok PyTorch", torch.__version__)
