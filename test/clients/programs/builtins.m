n = 40;
randn("seed", 1);
a = randn(n);
b = randn(n);

% Multiplies without BLAS.
check = @(left, right, expected) assert(squeeze(sum(left .* permute(right, [3 1 2]), 2)), expected, 1e-9);

check(a, b, a * b);
spd = a' * a + n * eye(n);
check(a, a \ b, b);
check(a, inv(a), eye(n));
upper = chol(spd);
check(upper', upper, spd);
[q, r] = qr(a);
check(q, r, a);
[vectors, values] = eig(spd);
check(vectors * values, vectors', spd);
[u, s, v] = svd(a);
check(u * s, v', a);
printf("ok Octave %s\n", version());
