program lapack
  use iso_fortran_env, only: compiler_version
  implicit none
  integer, parameter :: n = 40, lwork = 100 * n
  double precision, dimension(n, n) :: a, b, spd, factors, x, u, vt
  double precision :: values(n), work(lwork)
  integer :: pivots(n), info = 0, i

  call random_number(a)
  call random_number(b)
  call dgemm('N', 'T', n, n, n, 1d0, a, n, a, n, 0d0, spd, n)
  call check(a, transpose(a), spd)
  forall (i = 1:n) spd(i, i) = spd(i, i) + n

  factors = spd
  x = b
  call dgesv(n, n, factors, n, pivots, x, n, info)
  call check(spd, x, b)

  factors = spd
  x = b
  call dposv('L', n, n, factors, n, x, n, info)
  call check(spd, x, b)

  u = spd
  call dsyev('V', 'U', n, u, n, values, work, lwork, info)
  call check(u * spread(values, 1, n), transpose(u), spd)

  factors = a
  call dgesvd('A', 'A', n, n, factors, n, values, u, n, vt, n, work, lwork, info)
  call check(u * spread(values, 1, n), vt, a)
  print '(2a)', 'ok ', compiler_version()

contains

  ! matmul uses no BLAS unless it is compiled to.
  subroutine check(left, right, expected)
    double precision, dimension(n, n), intent(in) :: left, right, expected
    if (info /= 0 .or. .not. all(abs(matmul(left, right) - expected) < 1d-9)) error stop 'wrong result'
  end subroutine
end program
