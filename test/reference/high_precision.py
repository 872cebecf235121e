"""Eigenvalues and singular values in MPFR's arithmetic, with so many bits that scaling does not matter."""

import gmpy2
import numpy as np

gmpy2.get_context().precision = 1024
square_of = np.frompyfunc(lambda x: x.real * x.real + x.imag * x.imag, 1, 1)


def exact(a):
    convert = gmpy2.mpc if np.iscomplexobj(a) else gmpy2.mpfr
    return np.frompyfunc(convert, 1, 1)(a.astype(object))


def tridiagonal(a):
    """The diagonal and the moduli beside it, by Householder's reflectors."""
    main, off = [], []
    while True:
        main.append(a[0, 0].real)
        x, a = a[1:, 0].copy(), a[1:, 1:]
        off.append(gmpy2.sqrt(square_of(x).sum()))
        if len(x) == 0:
            return main, off
        if x[1:].any():
            x[0] += off[-1] * (x[0] / abs(x[0]) if x[0] else 1)
            v = x / gmpy2.sqrt(square_of(x).sum() / 2)
            w = a @ v
            w -= (v.conj() @ w).real / 2 * v
            update = np.outer(v, w.conj())
            a = a - update - update.conj().T


def tridiagonal_values(main, off):
    """The QR algorithm with Wilkinson's shift."""
    negligible = max(map(abs, main + off)) * gmpy2.exp2(-1000)
    for last in range(len(main) - 1, 0, -1):
        while abs(off[last - 1]) > negligible:
            first = last - 1
            while first > 0 and abs(off[first - 1]) > negligible:
                first -= 1
            half_gap = (main[last - 1] - main[last]) / 2
            root = gmpy2.copy_sign(gmpy2.hypot(half_gap, off[last - 1]), half_gap)
            kept, bulge = main[first] - main[last] + off[last - 1] ** 2 / (half_gap + root), off[first]
            for i in range(first, last):
                length = gmpy2.sqrt(kept * kept + bulge * bulge)
                cosine, sine = kept / length, bulge / length
                if i > first:
                    off[i - 1] = length
                mixed = sine * (main[i + 1] - main[i]) + 2 * cosine * off[i]
                main[i], main[i + 1] = main[i] + sine * mixed, main[i + 1] - sine * mixed
                off[i] = kept = cosine * mixed - off[i]
                if i + 1 < last:
                    bulge, off[i + 1] = sine * off[i + 1], cosine * off[i + 1]
    return np.array(sorted(main))


def eigenvalues(a):
    """Of an exact Hermitian matrix, ascending."""
    return tridiagonal_values(*tridiagonal(a))


def gram(a):
    return a.conj().T @ a


def singular_values(a):
    """Of an exact matrix, descending."""
    squares = eigenvalues(gram(a if len(a) >= a.shape[1] else a.T))
    return np.array([gmpy2.sqrt(abs(square)) for square in squares[::-1]])
