n <- 40
set.seed(1)
a <- matrix(rnorm(n * n), n)
b <- matrix(rnorm(n * n), n)

# Multiplies without BLAS.
check <- function(left, right, expected) {
  product <- apply(right, 2, function(column) colSums(t(left) * column))
  stopifnot(max(abs(product - expected)) < 1e-9)
}

check(a, b, a %*% b)
spd <- crossprod(a) + n * diag(n)
check(spd, solve(spd, b), b)
upper <- chol(spd)
check(t(upper), upper, spd)
with(eigen(spd, symmetric = TRUE), check(vectors, values * t(vectors), spd))
with(svd(a), check(u, d * t(v), a))
factors <- qr(a)
check(qr.Q(factors), qr.R(factors), a)
tall <- rbind(a, b)
response <- tall %*% (1:n)
stopifnot(max(abs(coef(lm(response ~ tall - 1)) - 1:n)) < 1e-9)
pivoted <- qr(tall, LAPACK = TRUE)
check(qr.Q(pivoted), qr.R(pivoted), tall[, pivoted$pivot])
cat("ok", R.version.string, "\n")
