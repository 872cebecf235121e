#pragma once

namespace blastoff {

// Until this is called, SpareMemory's store is open to every thread. libstdc++ sets memory aside for exceptions as
// it loads, and without that memory no std::bad_alloc could be thrown later.
void note_engine_is_loaded();

}  // namespace blastoff
