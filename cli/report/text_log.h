// Reads the lines of a text log. Unlike JSON it has a record of several lines: the table.
#pragma once

#include <optional>
#include <string_view>

#include "report/findings.h"

namespace blastoff {

inline constexpr auto npos = std::string_view::npos;

// Where the last `blastoff[PID]: ` in a line starts, or npos.
std::size_t find_text_record(std::string_view line);

class TextLog {
 public:
  explicit TextLog(Findings& findings) : findings_(findings) {}

  // The line starts with `blastoff[PID]: `. Without its newline, it counts only if it is plainly whole. Throws
  // DamagedRecord.
  void read_line(std::string_view line, bool ended);
  // For the end of the file.
  void end_table();

 private:
  struct Table {
    Index pid;
    bool has_savings;
    Summary summary;
  };

  void read_row(Index pid, std::string_view row);
  void read_dry_run_total(std::string_view sentence);

  Findings& findings_;
  std::optional<Table> table_;
};

}  // namespace blastoff
