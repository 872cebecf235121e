#pragma once

#include <map>

#include "device/downloader.h"
#include "device/operand_store.h"

namespace blastoff {

// An operand that the result replaces, line by line, in an order from which the CPU can take over.
struct Overwritten : Operand {
  explicit Overwritten(const HostMatrix& matrix) : Overwritten(matrix, matrix) {}
  Overwritten(const HostMatrix& input, const HostMatrix& output, bool last_line_first = false)
      : Operand{input, Access::update}, lines(output), backwards(last_line_first) {}

  Range unwritten() const { return {backwards ? 0 : lines_written, lines.cols - lines_written}; }

  HostMatrix lines;  // The lines are the columns of this view, which may be transposed.
  bool backwards;
  // Both get blocks of the matrix as it is stored. By default a block is copied.
  decltype(Download::write) write{};
  decltype(Download::check) check{};
  Index lines_written = 0;  // Known once the run has failed.
};

// Makes the downloads into such operands. After a failure, every line is either written or as it was.
class LineWriter {
 public:
  explicit LineWriter(Downloader& downloader) : downloader_(downloader) {}

  // The next lines of an output, which must outlive the writer. `from` has all of it in the same layout.
  void push(Overwritten& output, DeviceAddress from, Range lines);

  // After a failure: puts back a line that was cut short, and sets each `lines_written`. Returns whether any is.
  bool settle() const noexcept;

 private:
  struct Chunk {
    Index number;  // The downloader counts its chunks across all outputs.
    Overwritten* output;
    Block stored;
    Index lines_after;  // This many lines are whole once the chunk is written.
    bool continues_line;
  };

  Downloader& downloader_;
  std::vector<Chunk> chunks_;
  // The input's line that is being written, if lines are longer than a chunk.
  std::map<const Overwritten*, std::unique_ptr<std::byte[]>> saved_lines_;
};

}  // namespace blastoff
