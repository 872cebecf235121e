// The memory in use, so that a device can have less free than it reports.
#pragma once

#include <cstddef>

#include "real_opencl.h"

void count_buffer(cl_mem buffer, std::size_t bytes);
void count_reference(cl_mem buffer, int change);
// Within FREE_BYTES.
bool has_room_for(std::size_t bytes);
