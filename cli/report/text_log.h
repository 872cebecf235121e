// Reads the lines of a text log. Unlike JSON it has a record of several lines: the table.
#pragma once

#include <list>
#include <string_view>

#include "report/findings.h"

namespace blastoff {

inline constexpr auto npos = std::string_view::npos;

// Where the last `blastoff[PID]: ` in a line starts, or npos.
std::size_t find_text_record(std::string_view line);

class TextLog {
 public:
  explicit TextLog(Findings& findings) : findings_(findings) {}

  // The line starts with `blastoff[PID]: `, and `before` is what preceded that. Without its newline, it counts only
  // if it is plainly whole. Throws DamagedRecord.
  void read_line(std::string_view before, std::string_view line, bool ended);

  // For the end of the file.
  bool has_open_table() const { return !tables_.empty(); }
  void end_oldest_table() { end_table(tables_.front().process.rank); }

 private:
  struct Table {
    ProcessId process;
    std::string host;
    bool has_savings;
    Summary summary;

    Index rank() const { return process.rank; }
  };

  Table* table_of(const ProcessId& process);
  void start_table(const Writer& writer, std::string_view heading);
  void end_table(Index rank);
  void read_row(const ProcessId& process, std::string_view row);

  Findings& findings_;
  // At most one for each rank, oldest first. A launcher may mix the lines of its ranks' tables.
  std::list<Table> tables_;
};

}  // namespace blastoff
