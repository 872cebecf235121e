#pragma once

#include <sys/types.h>
#include <atomic>
#include <string>

#include "core/precision.h"

namespace blastoff {

// Lets the processes of one machine see each other. A process holds read locks on bytes of the folder /proc, which
// is private to the machine or container and needs no permission. The kernel drops the locks as the process ends.
// There is one presence per process, and it is never destroyed.
class Presence {
 public:
  // Only processes with the same `scope` see each other.
  explicit Presence(const std::string& scope);

  // This process and those with its parent and process group that have counted too, such as a pool's workers.
  Index count_siblings();

  void mark_device_in_use(bool is_in_use);
  bool is_device_in_use_elsewhere();

 private:
  int descriptor();
  bool is_ours(int descriptor) const;

  std::size_t scope_;
  std::atomic<int> descriptor_{-1};
  dev_t device_ = 0;
  ino_t inode_ = 0;
};

}  // namespace blastoff
