#include "host/launcher_process.h"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "core/text.h"

namespace blastoff {
namespace {

std::ifstream process_file(pid_t process, const char* name) {
  return std::ifstream(fmt::format("/proc/{}/{}", process, name));
}

// Reads up to the first entry that begins with `start`, and returns the rest of the entry.
std::optional<std::string> seek_entry(std::ifstream& file, char separator, std::string_view start) {
  for (std::string entry; std::getline(file, entry, separator);) {
    if (entry.starts_with(start)) return entry.substr(start.size());
  }
  return {};
}

}  // namespace

// Scripts may stand between the launcher and the program.
pid_t launcher_process(const Placement& placement) {
  for (pid_t process = getppid();;) {
    std::ifstream variables = process_file(process, "environ");
    if (!seek_entry(variables, '\0', placement.rank_variable + "=")) return process;
    std::ifstream status = process_file(process, "status");
    process = parse_number<pid_t>(trimmed(seek_entry(status, '\n', "PPid:").value_or(""))).value_or(0);
  }
}

// The rank itself gets only CUDA_VISIBLE_DEVICES, and cannot tell whether all the ranks were given the same value.
Index gpus_for_each_rank(const Placement& placement) {
  if (placement.rank_variable.empty() || !placement.shares_host()) return 0;
  std::ifstream arguments = process_file(launcher_process(placement), "cmdline");
  if (seek_entry(arguments, '\0', "--gpus-per-proc") != "") return 0;
  return std::max(0, parse_number<int>(seek_entry(arguments, '\0', "").value_or("")).value_or(0));
}

}  // namespace blastoff
