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

void LineWriter::push(Overwritten& output, DeviceAddress from, Range lines) {
  const HostMatrix& to = output.lines;
  const Block part{{0, to.rows}, lines};
  const auto write = [&output](const Block& block, const HostMatrix& staged) {
    output.write ? output.write(block, staged) : merge(1, staged, 0, output.lines.as_stored().block(block));
  };
  Download download{to.copy_at(from).as_stored(), {}, write, {}, output.check, false};

  const Index lines_at_end = output.backwards ? to.cols - lines.begin : lines.end();
  Index previous_line = -1;
  for (const Block& within : Download::chunks_of(to.block(part), output.backwards)) {
    const Block chunk = within.inside(part);
    const Block stored = to.transposed ? chunk.transpose() : chunk;
    if (!download.chunks.empty())
      chunks_.back().lines_after = output.backwards ? to.cols - chunk.cols.end() : chunk.cols.begin;
    chunks_.push_back({downloader_.chunks_pushed() + std::ssize(download.chunks), &output, stored, lines_at_end,
                       previous_line == chunk.cols.begin});
    download.chunks.push_back(stored);
    previous_line = chunk.cols.begin;
  }

  if (const Index line_bytes = to.col_block({0, 1}).bytes(); line_bytes > StagingRing::kSlotBytes) {
    std::unique_ptr<std::byte[]>& line = saved_lines_[&output];
    if (!line) line = std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(line_bytes));
    download.write = [write, &to, line = line.get()](const Block& block, const HostMatrix& staged) {
      gather(1, to.as_stored().block(block), in_line(line, to, block));
      write(block, staged);
    };
    // One line must be over before the next takes its place in the copy.
    download.check_awaits_writes = true;
    if (!download.check) download.check = [](const Block&, const HostMatrix&) {};
  }
  downloader_.push(std::move(download));
}

bool LineWriter::settle() const noexcept {
  const auto unwritten = std::ranges::lower_bound(chunks_, downloader_.chunks_written(), {}, &Chunk::number);
  for (auto chunk = unwritten; chunk != chunks_.end() && chunk->continues_line; --chunk) {
    const HostMatrix& lines = chunk->output->lines;
    const Block& block = chunk[-1].stored;
    merge(1, in_line(saved_lines_.at(chunk->output).get(), lines, block), 0, lines.as_stored().block(block));
  }
  bool has_written = false;
  for (auto chunk = chunks_.begin(); chunk != unwritten; ++chunk) {
    chunk->output->lines_written = chunk->lines_after;
    has_written |= chunk->lines_after > 0;
  }
  return has_written;
}

}  // namespace blastoff
