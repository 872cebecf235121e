// The QR that R's dqrdc2 and dqrls compute, in LINPACK's layout. It finds each norm afresh where R estimates it.

#include <cblas.h>
#include <math.h>
#include <string.h>

// v -= (u . v) / first * u, where u is column j from its diagonal down, with `first` on the diagonal.
static void reflect(const double* column, double first, int j, int rows, double* v) {
  if (first == 0 || j == rows - 1) return;
  const double weight = v[j] + cblas_ddot(rows - j - 1, column + j + 1, 1, v + j + 1, 1) / first;
  v[j] -= weight * first;
  cblas_daxpy(rows - j - 1, -weight, column + j + 1, 1, v + j + 1, 1);
}

static void factor(double* x, long ld, int rows, int cols, double tol, int* rank, double* qraux, int* order,
                   double* norms) {
  for (int j = 0; j < cols; ++j) norms[j] = cblas_dnrm2(rows, x + j * ld, 1);
  int kept = cols;
  for (int j = 0; j < cols && j < rows; ++j) {
    double* column = x + j * ld;
    for (; j < kept && cblas_dnrm2(rows - j, column + j, 1) < tol * (norms[j] != 0 ? norms[j] : 1); --kept) {
      for (int l = j; l + 1 < cols; ++l) {
        cblas_dswap(rows, x + l * ld, 1, x + (l + 1) * ld, 1);
        cblas_dswap(1, norms + l, 1, norms + l + 1, 1);
        const int moved = order[l];
        order[l] = order[l + 1];
        order[l + 1] = moved;
      }
    }
    qraux[j] = cblas_dnrm2(rows - j, column + j, 1);
    if (j == rows - 1 || qraux[j] == 0) continue;
    const double norm = column[j] < 0 ? -qraux[j] : qraux[j];
    qraux[j] = 1 + column[j] / norm;
    column[j] = -norm;
    cblas_dscal(rows - j - 1, 1 / norm, column + j + 1, 1);
    for (int l = j + 1; l < cols; ++l) reflect(column, qraux[j], j, rows, x + l * ld);
  }
  *rank = kept < rows ? kept : rows;
}

void dqrdc2_(double* x, const int* ldx, const int* n, const int* p, const double* tol, int* k, double* qraux,
             int* jpvt, double* work) {
  factor(x, *ldx, *n, *p, *tol, k, qraux, jpvt, work);
}

void dqrls_(double* x, const int* n, const int* p, const double* y, const int* ny, const double* tol, double* b,
            double* rsd, double* qty, int* k, int* jpvt, double* qraux, double* work) {
  const long rows = *n;
  factor(x, rows, *n, *p, *tol, k, qraux, jpvt, work);
  memcpy(qty, y, sizeof(double) * rows * *ny);
  for (int side = 0; side < *ny; ++side, qty += rows, rsd += rows, b += *p) {
    for (int j = 0; j < *k; ++j) reflect(x + j * rows, qraux[j], j, *n, qty);
    for (int i = 0; i < *p; ++i) b[i] = i < *k ? qty[i] : 0;
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, *k, x, *n, b, 1);
    for (int i = 0; i < *n; ++i) rsd[i] = i < *k ? 0 : qty[i];
    for (int j = *k - 1; j >= 0; --j) reflect(x + j * rows, qraux[j], j, *n, rsd);
  }
}
