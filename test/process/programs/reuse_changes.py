"""Changes a kept matrix in every way that memory can change, and checks that the next product sees it.

Usage: reuse_changes.py CHECK FOLDER SEED [SCENARIO ...], where CHECK is the best that the log should name.
It prints each scenario, and whether the system could play it.
"""

import ctypes
import errno
import mmap
import os
import struct
import sys
import threading
from pathlib import Path

import numpy as np
from testkit.log import CallLog

BEST_CHECK, FOLDER, RNG = sys.argv[1], Path(sys.argv[2]), np.random.default_rng(int(sys.argv[3]))
LOG = CallLog(Path(os.environ["BLASTOFF_LOG_FILE"]))
LIBC = ctypes.CDLL(None, use_errno=True)
LIBC.mmap.restype = LIBC.mremap.restype = LIBC.malloc.restype = LIBC.syscall.restype = ctypes.c_long
PAGE, HUGE_PAGE, REGION = mmap.PAGESIZE, 2 << 20, 8 << 20
ROWS, COLS = 900, 811
OFFSET = 1000  # The matrix starts and ends within a page.
MAP_FIXED, MREMAP_TO_FIXED, MADV_FREE, MADV_PAGEOUT = 0x10, 3, 8, 21
SCENARIOS = {}


class UnavailableError(Exception):
    pass


def call(function, *arguments):
    result = function(*map(ctypes.c_long, arguments))
    if result == -1 and ctypes.get_errno() in (errno.ENOSYS, errno.EPERM, errno.EINVAL):
        raise UnavailableError
    assert result != -1, os.strerror(ctypes.get_errno())
    return result


def map_memory(at=0, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, file=-1, size=REGION, offset=0):
    return call(
        LIBC.mmap, at, size, mmap.PROT_READ | mmap.PROT_WRITE, flags | (MAP_FIXED if at else 0), file, offset
    )


def array_at(address, dtype, count):
    return np.frombuffer((ctypes.c_char * (count * np.dtype(dtype).itemsize)).from_address(address), dtype)


class Matrix:
    """Its elements are small integers, so every product is exact."""

    def __init__(self, region=None, advice=mmap.MADV_NOHUGEPAGE):
        self.region = region or -(-map_memory(size=REGION + HUGE_PAGE) // HUGE_PAGE) * HUGE_PAGE
        LIBC.madvise(*map(ctypes.c_long, (self.region, REGION, advice)))
        self.flat = array_at(self.region + OFFSET, float, ROWS * COLS)
        self.flat[:] = RNG.integers(1, 1000, self.flat.size)
        self.a = self.flat.reshape(ROWS, COLS)

    def multiply(self, a=None):
        a = self.a if a is None else a
        x = RNG.integers(1, 1000, a.shape[1]).astype(float)
        got = a @ x
        assert (got == np.einsum("ij,j", a, x)).all(), "a stale copy was used"
        *_, record = LOG.new_calls()
        assert record["route"] == "gpu", record
        return record

    def settle(self, check=BEST_CHECK, a=None):
        """Repeats the product until that check vouches for the whole matrix."""
        records = [self.multiply(a) for _ in range(8)]
        assert records[-1].get("reuse_check") == check, records[-1]
        assert records[-1]["bytes_reused"] == (self.a if a is None else a).nbytes
        return self

    def some_page(self, size=PAGE):
        """The address of a whole page within the matrix."""
        return self.region + size * int(RNG.integers(1, self.a.nbytes // size))

    def see_change(self, before):
        assert (self.a != before).any()
        self.multiply()


def scenario(function):
    SCENARIOS[function.__name__] = function
    return function


def changes(function):
    """For a function that changes a settled matrix, on small pages and on huge ones."""

    def play():
        for advice in (mmap.MADV_NOHUGEPAGE, mmap.MADV_HUGEPAGE):
            matrix = Matrix(advice=advice).settle()
            before = matrix.a.copy()
            function(matrix)
            matrix.see_change(before)
            matrix.settle()

    SCENARIOS[function.__name__] = play
    return function


def new_page():
    return RNG.integers(1000, 2000, PAGE // 8).astype(float)


def file_of(data):
    (path := FOLDER / f"file{RNG.integers(1 << 60)}").write_bytes(data)
    return path


@scenario
def one_bit():
    edge = (PAGE - OFFSET) // 8
    for index in [0, edge - 1, edge, -1, *RNG.integers(ROWS * COLS, size=4)]:
        matrix = Matrix().settle()
        before = matrix.a.copy()
        matrix.flat.view(np.uint64)[index] ^= np.uint64(1 << 36)  # A lower bit would not survive the sum.
        matrix.see_change(before)


@scenario
def the_last_bit():
    matrix = Matrix().settle()
    row, col = RNG.integers(ROWS), RNG.integers(COLS)
    matrix.a.view(np.uint64)[row, col] ^= np.uint64(1)
    assert (matrix.a @ np.eye(COLS)[col] == matrix.a[:, col]).all()


@changes
def two_elements_swapped(matrix):
    pair = [matrix.flat.argmin(), matrix.flat.argmax()]
    matrix.flat[pair] = matrix.flat[pair[::-1]]


@changes
def another_thread(matrix):
    thread = threading.Thread(target=matrix.flat.put, args=(RNG.integers(ROWS * COLS), 5000))
    thread.start()
    thread.join()


@changes
def read(matrix):
    with file_of(new_page()).open() as file:
        assert call(LIBC.read, file.fileno(), matrix.some_page(), 64) == 64


@changes
def direct_read(matrix):
    try:
        file = os.open(file_of(new_page()), os.O_RDONLY | os.O_DIRECT)
    except OSError as error:
        raise UnavailableError from error
    assert call(LIBC.read, file, matrix.some_page(), PAGE) == PAGE
    os.close(file)


@changes
def process_vm_writev(matrix):
    page = new_page()
    source, target = np.array([page.ctypes.data, 64]), np.array([matrix.some_page(), 64])
    assert call(LIBC.process_vm_writev, os.getpid(), source.ctypes.data, 1, target.ctypes.data, 1, 0) == 64


@changes
def dontneed_a_page(matrix):
    call(LIBC.madvise, matrix.some_page(), PAGE, mmap.MADV_DONTNEED)


@changes
def dontneed_a_huge_page(matrix):
    call(LIBC.madvise, matrix.some_page(HUGE_PAGE), HUGE_PAGE, mmap.MADV_DONTNEED)


@scenario
def dontneed_unread():
    """The product comes before anything has read the dropped pages back in."""
    for advice, size in [(mmap.MADV_NOHUGEPAGE, PAGE), (mmap.MADV_HUGEPAGE, HUGE_PAGE)]:
        matrix = Matrix(advice=advice).settle()
        call(LIBC.madvise, matrix.some_page(size), size, mmap.MADV_DONTNEED)
        matrix.multiply()


@scenario
def free_and_reclaim():
    for advice, size in [(mmap.MADV_NOHUGEPAGE, PAGE), (mmap.MADV_HUGEPAGE, HUGE_PAGE)]:
        matrix = Matrix(advice=advice).settle()
        before, page = matrix.a.copy(), matrix.some_page(size)
        for step in (MADV_FREE, MADV_PAGEOUT):
            call(LIBC.madvise, page, size, step)
        matrix.multiply()
        if (matrix.a == before).all():
            raise UnavailableError  # The kernel did not reclaim them.


@changes
def munmap_and_mmap(matrix):
    values = matrix.flat.copy()
    values[RNG.integers(values.size)] = 5000
    call(LIBC.munmap, matrix.region, REGION)
    map_memory(matrix.region)
    matrix.flat[:] = values


@changes
def mremap_a_tracked_twin_over_it(matrix):
    twin = Matrix()
    twin.flat[:] = matrix.flat
    twin.flat[RNG.integers(twin.flat.size)] = 5000
    twin.settle()
    call(LIBC.mremap, twin.region, REGION, REGION, MREMAP_TO_FIXED, matrix.region)


@scenario
def mremap_still_grows_a_mapping():
    matrix = Matrix(map_memory()).settle()
    values = matrix.flat.copy()
    moved = call(LIBC.mremap, matrix.region, REGION, 4 * REGION, 1)
    assert (array_at(moved + OFFSET, float, values.size) == values).all()


@scenario
def free_and_malloc():
    values = None
    for _ in range(4):
        address = call(LIBC.malloc, REGION)
        matrix = Matrix(address)
        if values is not None:
            matrix.flat[:] = values
            matrix.flat[RNG.integers(values.size)] += 1
        values = matrix.flat.copy()
        for _ in range(6):
            matrix.multiply()
        LIBC.free(ctypes.c_long(address))


@scenario
def a_block_of_a_matrix_that_is_gone():
    """The rest of the kept matrix must not be read."""
    matrix = Matrix().settle()
    block = matrix.a[:700]
    assert matrix.multiply(block)["bytes_reused"] == block.nbytes
    end = -(-(matrix.region + OFFSET + block.nbytes) // PAGE) * PAGE
    call(LIBC.munmap, end, matrix.region + REGION - end)
    block[-1, -1] = 5000
    matrix.multiply(block)


@scenario
def overlapping_blocks():
    """Protecting the one block again must not hide a write from the other."""
    matrix = Matrix()
    first, second = matrix.a[:700], matrix.a[150:]
    for _ in range(3):
        matrix.multiply(first)
    matrix.a[400, 7] = 5000
    for _ in range(3):
        matrix.multiply(second)
    matrix.multiply(first)


@scenario
def a_shared_mapping_written_by_a_child():
    matrix = Matrix(map_memory(flags=mmap.MAP_SHARED | mmap.MAP_ANONYMOUS)).settle("hash")
    before = matrix.a.copy()
    if (child := os.fork()) == 0:
        matrix.flat[12345] = 5000
        os._exit(0)
    os.waitpid(child, 0)
    matrix.see_change(before)


@scenario
def a_file_written_beneath_its_mapping():
    for flags in (mmap.MAP_SHARED, mmap.MAP_PRIVATE):
        with file_of(np.ones(REGION // 8)).open("r+b") as file:
            matrix = Matrix.__new__(Matrix)
            matrix.a = array_at(map_memory(flags=flags, file=file.fileno()) + OFFSET, float, ROWS * COLS).reshape(
                ROWS, COLS
            )
            before = matrix.settle("hash").a.copy()
            os.pwrite(file.fileno(), new_page(), 100 * PAGE)
            matrix.see_change(before)


@changes
def fork(matrix):
    """Each side has the matrix to itself afterwards."""
    if (child := os.fork()) == 0:
        matrix.flat[54321] = 7000
        x = np.ones(COLS)
        os._exit(int((matrix.a @ x != matrix.a.sum(axis=1)).any()))
    assert os.waitpid(child, 0)[1] == 0
    assert matrix.multiply()["bytes_reused"] == matrix.a.nbytes
    matrix.flat[RNG.integers(ROWS * COLS)] = 5000


class Ring:
    """An io_uring with one fixed buffer, whose pages the kernel pins and then writes without a fault."""

    SETUP, ENTER, REGISTER, READ_FIXED, ENTRIES_OFFSET = 425, 426, 427, 4, 0x10000000

    def __init__(self, address):
        self.address, parameters = address, np.zeros(30, np.uint32)
        self.descriptor = call(LIBC.syscall, self.SETUP, 1, parameters.ctypes.data)
        shared = {"flags": mmap.MAP_SHARED, "file": self.descriptor, "size": PAGE}
        self.maps = map_memory(**shared), map_memory(**shared, offset=self.ENTRIES_OFFSET)
        self.tail = array_at(self.maps[0] + int(parameters[11]), np.uint32, 1)
        buffer = np.array([address, PAGE])
        call(LIBC.syscall, self.REGISTER, self.descriptor, 0, buffer.ctypes.data, 1)

    def read_a_page(self):
        with file_of(new_page()).open() as file:
            entry = struct.pack("BBHiQQI36x", self.READ_FIXED, 0, 0, file.fileno(), 0, self.address, PAGE)
            ctypes.memmove(self.maps[1], entry, len(entry))
            self.tail += 1
            assert call(LIBC.syscall, self.ENTER, self.descriptor, 1, 1, 1, 0, 0) == 1


# These two come last, since their writers stay.
@scenario
def io_uring():
    early, late = Matrix().settle(), Matrix()
    for matrix in (early, late):
        ring = Ring(matrix.some_page())
        before = matrix.settle("hash").a.copy()
        ring.read_a_page()
        matrix.see_change(before)


@scenario
def cupy():
    early, late = Matrix().settle(), Matrix()
    try:
        import cupy as cp

        cp.zeros(1)
    except Exception as error:
        raise UnavailableError from error
    for matrix in (early, late):
        cp.cuda.runtime.hostRegister(matrix.region, REGION, 0)
        before = matrix.settle("hash").a.copy()
        page = cp.asarray(new_page())
        cp.cuda.runtime.memcpy(matrix.some_page(), page.data.ptr, PAGE, cp.cuda.runtime.memcpyDeviceToHost)
        matrix.see_change(before)


if __name__ == "__main__":
    for name in sys.argv[4:] or [name for name in SCENARIOS if name != "cupy"]:
        try:
            SCENARIOS[name]()
            print(name, "passed", flush=True)
        except UnavailableError:
            print(name, "unavailable", flush=True)
