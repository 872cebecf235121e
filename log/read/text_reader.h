// Reads the lines of a text log. Unlike JSON it has a record of several lines: the table.
#pragma once

#include <list>

#include "log/read/findings.h"

namespace blastoff {

inline constexpr auto npos = std::string_view::npos;

// Where the last `blastoff[PID]: ` in a line starts, or npos.
std::size_t find_text_record(std::string_view line);

class TextReader {
 public:
  explicit TextReader(Findings& findings) : findings_(findings) {}

  // The line starts with `blastoff[PID]: `, and `before` is the text that preceded it. A line that lacks its
  // newline counts only if it is plainly whole. Throws DamagedRecord.
  void read_line(std::string_view before, std::string_view line, bool has_newline);

  // For the end of the file.
  bool has_open_table() const { return !tables_.empty(); }
  void end_oldest_table() { end_table(tables_.front().process.rank); }

 private:
  struct Table {
    ProcessId process;
    std::string host;
    Summary summary;
  };

  Summary* table_of(const ProcessId& process);
  void start_table(const Writer& writer, bool dry_run);
  void end_table(Index rank);

  Findings& findings_;
  // At most one table for each rank, oldest first. A launcher may mix the lines of its ranks' tables.
  std::list<Table> tables_;
};

}  // namespace blastoff
