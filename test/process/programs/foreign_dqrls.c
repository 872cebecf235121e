// The dqrls of Kahaner, Moler and Nash has other arguments than R's, and one more.

void dqrls_(double* a, const int* lda, const int* m, const int* n, const double* tol, int* kr, double* b, double* x,
            double* rsd, double* work, int* jpvt, double* qraux, const int* itask, int* ind) {
  (void)a, (void)lda, (void)tol, (void)kr, (void)b, (void)x, (void)rsd, (void)work, (void)jpvt, (void)qraux;
  *ind = *m + *n + *itask;
}
