#pragma once

namespace blastoff {

// What a program that was built with AddressSanitizer needs under the preload. Its runtime refuses to start behind
// another library, in case the library replaces the allocator, which our libraries do not. GCC 12's runtime can
// also misread the thread-local block of a library that is loaded late, as the engine is, and then crashes at exit.
inline constexpr const char* kAsanOptions = "verify_asan_link_order=0:intercept_tls_get_addr=0";

}  // namespace blastoff
