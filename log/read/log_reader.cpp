#include "log/read/log_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "core/text.h"
#include "log/json_format.h"
#include "log/read/json_reader.h"
#include "log/read/line_reader.h"
#include "log/read/text_reader.h"
#include "log/read/units.h"

namespace blastoff {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::size_t kMostFileNotes = 20;

struct SkippedLines {
  Index count = 0;
  std::string first;
};

class LogFile {
 public:
  LogFile(const std::string& path, Findings& findings) : lines_(path), findings_(findings), text_(findings) {}

  void read() {
    while (const auto line = lines_.next()) {
      ++line_number_;
      try {
        read_line(*line);
      } catch (const DamagedRecord& damage) {
        skip(line->has_newline ? damaged_ : torn_, damage.what());
      } catch (const std::runtime_error& error) {
        throw std::runtime_error(fmt::format("{}:{}: {}", lines_.name(), line_number_, error.what()));
      }
    }
    while (text_.has_open_table()) {
      try {
        text_.end_oldest_table();
      } catch (const DamagedRecord& damage) {
        skip(damaged_, damage.what());
      }
    }
    findings_.end_file();
  }

  bool has_records() const { return has_records_; }

  std::vector<std::string> notes() const {
    const std::string& name = lines_.name();
    if (!has_records_ && damaged_.count + torn_.count == 0) return {name + why_no_records()};
    std::vector<std::string> notes;
    if (damaged_.count > 0) {
      notes.push_back(
          fmt::format("skipped {}, the first at {}", counted(damaged_.count, "damaged line"), damaged_.first));
    }
    if (foreign_.count > 0) {
      notes.push_back(fmt::format("skipped {} of other output, the first at {}", counted(foreign_.count, "line"),
                                  foreign_.first));
    }
    if (torn_.count > 0) notes.push_back("skipped a torn last line at " + torn_.first);
    return notes;
  }

 private:
  void read_line(const LineReader::Line& line) {
    std::string_view text = line.text;
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    text = trimmed(text);
    if (text.empty()) return;
    if (!has_records_) is_binary_ |= text.find('\0') != npos;

    if (read_record(text, line.has_newline)) {
      has_records_ = true;
    } else if (line.is_too_long) {
      throw DamagedRecord("the line", fmt::format("is longer than {} MiB", LineReader::kLongestLine >> 20));
    } else {
      skip(foreign_);
    }
  }

  // A record may start in mid-line: after a launcher's tag, a progress bar, or a record that was torn before
  // another process appended to the file.
  bool read_record(std::string_view line, bool has_newline) {
    std::size_t json = line.rfind(kJsonRecordStart);
    if (json == npos && line.starts_with('{')) json = 0;
    const std::size_t text = find_text_record(line);
    if (json != npos && read_json_line(line.substr(json), findings_)) {
      skip_torn_start(line.substr(0, json));
    } else if (text != npos) {
      text_.read_line(line.substr(0, text), line.substr(text), has_newline);
      skip_torn_start(line.substr(0, text));
    } else {
      return false;
    }
    return true;
  }

  void skip_torn_start(std::string_view start) {
    if (start.starts_with(kJsonRecordStart) || find_text_record(start) != npos) {
      skip(damaged_, "a record is cut short by the next");
    }
  }

  void skip(SkippedLines& kind, std::string_view cause = {}) {
    ++kind.count;
    if (kind.count > 1) return;
    kind.first = fmt::format("{}:{}{}{}", lines_.name(), line_number_, cause.empty() ? "" : ": ", cause);
  }

  const char* why_no_records() const {
    if (is_binary_) return " is binary, not a log in UTF-8. If it is compressed, try: zcat LOG | blastoff report -";
    if (foreign_.count == 0) return " is empty. To log every call, run the program with BLASTOFF_LOG=all";
    return " has no blastoff record. The log goes to BLASTOFF_LOG_FILE, or else to the program's stderr";
  }

  LineReader lines_;
  Findings& findings_;
  TextReader text_;
  Index line_number_ = 0;
  SkippedLines damaged_;
  SkippedLines foreign_;
  SkippedLines torn_;
  bool has_records_ = false;
  bool is_binary_ = false;
};

}  // namespace

void read_logs(const std::vector<std::string>& paths, Findings& findings) {
  std::vector<std::string> notes;
  std::set<std::filesystem::path> seen;
  bool has_records = false;
  for (const std::string& path : paths) {
    std::error_code unresolved;  // As for a pipe. If the file is missing, reading it will say so.
    const auto real_path = std::filesystem::canonical(path, unresolved);
    const bool is_new = seen.insert(unresolved ? std::filesystem::path(path) : real_path).second;
    if (!is_new) {
      notes.push_back(path + " is named twice, and was read once");
      continue;
    }
    LogFile file(path, findings);
    file.read();
    has_records |= file.has_records();
    std::ranges::move(file.notes(), std::back_inserter(notes));
  }
  if (notes.size() > kMostFileNotes) {
    const auto more = static_cast<Index>(notes.size() - kMostFileNotes);
    notes.resize(kMostFileNotes);
    notes.push_back(counted(more, "more note") + " about files not listed");
  }
  if (!has_records) throw std::runtime_error(fmt::format("nothing to report: {}", fmt::join(notes, "; ")));
  for (std::string& note : notes) findings.add_note(std::move(note));
}

}  // namespace blastoff
