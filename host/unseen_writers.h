#pragma once

#include <atomic>

namespace blastoff {

// Why a device or the kernel might write to this process's memory without a page fault, or null. That takes pages
// that were pinned for it. Pinning a page counts as a write, so only pins from before a page was protected matter,
// and this need be asked only just after protecting.
const char* unseen_writer();

// `opened` says whether the program has opened an OpenCL loader by name.
void watch_for_opencl(const std::atomic<bool>* opened);

}  // namespace blastoff
