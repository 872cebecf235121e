"""What a process needs in order to load a build that was made with BLASTOFF_SANITIZE."""

import re
import subprocess
from pathlib import Path

# From the first line of a report to the end.
REPORT = re.compile(r"(?m)^.*((ERROR|WARNING|FATAL): \w+Sanitizer|: runtime error: )(?s:.*)")

ADDRESS_OPTIONS = [
    "detect_stack_use_after_return=1",
    "detect_odr_violation=1",  # The test plug-ins are one file, built several times.
    "verify_asan_link_order=0",  # `blastoff run` puts the shim first, which has no allocator.
    "intercept_tls_get_addr=0",  # GCC 12's runtime misreads glibc's thread-local blocks, and crashes at exit.
]
VARIABLES = {
    "ASAN_OPTIONS": ":".join(ADDRESS_OPTIONS),
    "LSAN_OPTIONS": f"suppressions='{Path(__file__).parent}/data/leaks.supp':print_suppressions=0",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    # A forked child may open the device, and so start threads.
    "TSAN_OPTIONS": "halt_on_error=1:die_after_fork=0:atexit_sleep_ms=0",
    # OpenBLAS's threads meet in uninstrumented code. To suppress its races would also hide ours with it.
    "OPENBLAS_NUM_THREADS": "1",
}


def runtimes_of(library):
    """Empty for an ordinary build."""
    headers = subprocess.check_output(["objdump", "-p", library], text=True)
    return re.findall(r"NEEDED\s+(lib[at]san\.so\S*)", headers)


def variables_for(runtimes, environment, is_our_program):
    """Those that one process needs beyond VARIABLES."""
    # A runtime finds the functions that it wraps as it starts, and those include libstdc++'s.
    preload = [*runtimes, "libstdc++.so.6", *environment.get("LD_PRELOAD", "").split()]
    leaks = f"detect_leaks={is_our_program:d}"  # Python leaks by design.
    return {"LD_PRELOAD": " ".join(preload), "ASAN_OPTIONS": ":".join([*ADDRESS_OPTIONS, leaks])}
