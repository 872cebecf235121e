import std/[random, sequtils]

proc cblas_dgemm(layout, transa, transb, m, n, k: cint, alpha: float, a: ptr float, lda: cint, b: ptr float,
                 ldb: cint, beta: float, c: ptr float, ldc: cint) {.cdecl, importc, dynlib: "libblas.so(|.3)".}
proc dgesv(n, nrhs: var cint, a: ptr float, lda: var cint, pivots: ptr cint, b: ptr float,
           ldb, info: var cint) {.cdecl, importc: "dgesv_", dynlib: "liblapack.so(|.3)".}

const (columnMajor, asIs) = (102.cint, 111.cint)
var n: cint = 40

proc check(left, right, expected: seq[float]) =
  for i in 0 ..< n:
    for j in 0 ..< n:
      var element = 0.0
      for k in 0 ..< n: element += left[i + k * n] * right[k + j * n]
      doAssert abs(element - expected[i + j * n]) < 1e-9

var a, b, c = newSeqWith(n * n, rand(1.0))
cblas_dgemm(columnMajor, asIs, asIs, n, n, n, 1, a[0].addr, n, b[0].addr, n, 0, c[0].addr, n)
check(a, b, c)

var (factors, solution, pivots, info) = (a, b, newSeq[cint](n), -1.cint)
dgesv(n, n, factors[0].addr, n, pivots[0].addr, solution[0].addr, n, info)
doAssert info == 0
check(a, solution, b)
echo "ok Nim ", NimVersion
