#include "routines/lapack/line_writer.h"

#include "host/host_copy.h"

namespace blastoff {
namespace {

// The place of a part of one line in a copy of that line.
HostMatrix in_line(std::byte* line, const HostMatrix& lines, const Block& stored) {
  const Index first = lines.transposed ? stored.cols.begin : stored.rows.begin;
  return {line + first * element_bytes(lines.precision), lines.precision, stored.rows.size, stored.cols.size,
          stored.rows.size};
}

}  // namespace

void LineWriter::push(const Output& output, DeviceAddress from, Range lines) {
  const HostMatrix& to = output.lines.matrix;
  const Block part{{0, to.rows}, lines};
  Download download{to.copy_at(from).as_stored(), {}, output.write, {}, output.check, false};

  Index previous_line = -1;
  for (const Block& within : Download::chunks_of(to.block(part), output.lines.backwards)) {
    const Block chunk = within.inside(part);
    const Block stored = to.transposed ? chunk.transpose() : chunk;
    pushed_.*output.counter = output.lines.backwards ? to.cols - chunk.cols.end() : chunk.cols.begin;
    chunks_.push_back(
        {pushed_, &output, stored, std::exchange(previous_line, chunk.cols.begin) == chunk.cols.begin});
    download.chunks.push_back(stored);
  }
  pushed_.*output.counter = output.lines.backwards ? to.cols - lines.begin : lines.end();

  if (const Index line_bytes = to.col_block({0, 1}).bytes(); line_bytes > StagingRing::kSlotBytes) {
    std::unique_ptr<std::byte[]>& line = saved_lines_[&output];
    if (!line) line = std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(line_bytes));
    download.write = [&output, &to, line = line.get()](const Block& block, const HostMatrix& staged) {
      gather(1, to.as_stored().block(block), in_line(line, to, block));
      output.write(block, staged);
    };
    // One line must be over before the next takes its place in the copy.
    download.check_awaits_writes = true;
    if (!download.check) download.check = [](const Block&, const HostMatrix&) {};
  }
  downloader_.push(std::move(download));
}

void LineWriter::push(Download download) {
  chunks_.insert(chunks_.end(), download.chunks.size(), {pushed_});
  downloader_.push(std::move(download));
}

Progress LineWriter::settle(Index chunks_written) const {
  if (chunks_written == std::ssize(chunks_)) return pushed_;
  const auto unwritten = chunks_.begin() + chunks_written;
  for (auto chunk = unwritten; chunk->continues_line; --chunk) {
    const HostMatrix& lines = chunk->output->lines.matrix;
    const Block& block = chunk[-1].stored;
    merge(1, in_line(saved_lines_.at(chunk->output).get(), lines, block), 0, lines.as_stored().block(block));
  }
  return unwritten->before;
}

}  // namespace blastoff
