#pragma once

#include <map>

#include "core/factorization.h"
#include "device/downloader.h"

namespace blastoff {

// Makes the downloads of a task that overwrites its input. After a failure, every line of an output is either
// written or as it was, and the CPU can go on from there.
class LineWriter {
 public:
  using Write = decltype(Download::write);
  using Check = decltype(Download::check);

  struct Output {
    Lines lines;
    Index Progress::*counter;
    // Both get blocks of the matrix as it is stored.
    Write write;
    Check check{};
  };

  explicit LineWriter(Downloader& downloader) : downloader_(downloader) {}

  // The next lines of an output, which must outlive the writer. `from` has all of it in the same layout.
  void push(const Output& output, DeviceAddress from, Range lines);
  // An output that replaces no input.
  void push(Download download);

  // After a failure. Puts back a line that was cut short.
  Progress settle(Index chunks_written) const;

 private:
  struct Chunk {
    Progress before;
    const Output* output = nullptr;
    Block stored{};
    bool continues_line = false;
  };

  Downloader& downloader_;
  std::vector<Chunk> chunks_;
  Progress pushed_;
  // The input's line that is being written, if lines are longer than a chunk.
  std::map<const Output*, std::unique_ptr<std::byte[]>> saved_lines_;
};

}  // namespace blastoff
