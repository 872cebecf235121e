// Each command returns its exit status, or throws with a message for the user. Settings come from the environment.
#pragma once

#include <string>
#include <vector>

namespace blastoff {

int run(const std::vector<std::string>& command, bool json);
int devices(bool json);
int doctor(bool json);
// What doctor runs under the preload.
int self_test();
// What a program starts to have its errands done. Standard input holds the lock of their queue.
int helper(const std::string& queue_name, int cpu_share);

struct ExplainOptions {
  std::string routine;
  std::vector<std::string> sizes;
  std::string flags;
  double beta = 0;
  std::string program;
  bool json = false;
};
int explain(const ExplainOptions& options);

struct BenchOptions {
  std::vector<std::string> routines{"dgemm"};
  std::vector<std::string> sizes;
  bool json = false;
};
int bench(const BenchOptions& options);

struct PrepareOptions {
  std::vector<std::string> routines{"*"};
  bool json = false;
};
int prepare(const PrepareOptions& options);

struct TuneOptions {
  double seconds = 90;
  std::string output;
  bool json = false;
};
int tune(const TuneOptions& options);

}  // namespace blastoff
