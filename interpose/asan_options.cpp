#include "host/asan_options.h"

// AddressSanitizer's runtime reads this before ASAN_OPTIONS. A program's own definition replaces it.
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() { return blastoff::kAsanOptions; }
