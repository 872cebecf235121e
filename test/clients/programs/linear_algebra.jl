using LinearAlgebra, Random

n = 40
Random.seed!(1)
a, b = randn(n, n), randn(n, n)

# Multiplies without BLAS.
function check(left, right, expected)
    product = [sum(left[i, k] * right[k, j] for k in 1:n) for i in 1:n, j in 1:n]
    @assert maximum(abs, product - expected) < 1e-9
end

check(a, b, a * b)
spd = a' * a + n * I
check(a, a \ b, b)
upper = Matrix(cholesky(spd).U)
check(upper', upper, spd)
factors = qr(a)
check(Matrix(factors.Q), factors.R, a)
@assert maximum(abs, [a; a] \ [b; b] - a \ b) < 1e-9
values, vectors = eigen(Symmetric(spd))
check(vectors .* values', vectors', spd)
u, s, v = svd(a)
check(u .* s', v', a)

for threads in [2, 1]
    BLAS.set_num_threads(threads)
    @assert BLAS.get_num_threads() == threads
end
println("ok Julia ", VERSION, " ", BLAS.get_config())
