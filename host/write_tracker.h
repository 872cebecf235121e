#pragma once

#include <sys/types.h>

#include <vector>

#include "host/loader/loaded_objects.h"

namespace blastoff {

// Proves that pages have not been written since they were protected. It uses userfaultfd's asynchronous write
// protection and the PAGEMAP_SCAN ioctl of Linux 6.7: the kernel lifts the protection at the first write, with no
// signal or handler. Ranges are of whole pages. One thread uses a tracker at a time.
class WriteTracker {
 public:
  WriteTracker() = default;
  WriteTracker(const WriteTracker&) = delete;
  WriteTracker& operator=(const WriteTracker&) = delete;
  ~WriteTracker() { stop(); }

  // Why tracking is of no use in this process now, or null. It tries the mechanism on pages of its own.
  static const char* obstacle();

  // The mappings that hold the pages. Empty unless they are all private and anonymous, because any other can change
  // with no write from here.
  static std::vector<AddressRange> mappings_of(AddressRange pages);
  // A mapping that is not watched has been made or moved since any page at its addresses was protected.
  bool is_watched(AddressRange mapping) const;
  // Returns whether `is_unwritten` can be trusted for the pages. Whoever protected any of them before must not
  // trust it any more.
  bool protect(AddressRange pages, const std::vector<AddressRange>& mappings);
  bool is_unwritten(AddressRange pages) const;
  // Spares the program the faults.
  void unprotect(AddressRange pages) const;
  // Leaves every mapping as it was.
  void stop();

 private:
  bool start();
  bool watch_and_protect(AddressRange pages, const std::vector<AddressRange>& mappings);
  bool all_have(AddressRange pages, std::uint64_t wanted, std::uint64_t unwanted) const;

  int faults_ = -1;
  int page_map_ = -1;
  ino_t faults_inode_ = 0;
  ino_t page_map_inode_ = 0;
};

}  // namespace blastoff
