// A fresh output has no pages yet, and getting them one fault at a time takes longer than the product. Threads that
// fault near each other also contend for a page table, or each clear a copy of the same huge page.
#pragma once

#include <unistd.h>

#include "core/matrix.h"

namespace blastoff {

inline std::uintptr_t page_bytes() { return static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE)); }

// Whether the address is in memory now. It is not touched, and counts as present if the kernel does not say.
bool has_page(std::byte* address);

// Blocks of a column-major matrix that each span about a huge page. Empty if the matrix is too small to matter.
std::vector<Block> page_table_spans(const HostMatrix& matrix);

// Faults in the pages of a span's stored part, and changes no value.
void get_pages(const HostMatrix& span);

}  // namespace blastoff
