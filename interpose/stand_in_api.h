// What the shim asks of libblastoff_by_handle.so.
#pragma once

// If `caller` is in a stand-in, the function that it stands in for. Otherwise null.
// Weak, because the shim may be preloaded alone.
extern "C" [[gnu::weak, gnu::visibility("default")]] const void* blastoff_original_behind(const void* caller);
