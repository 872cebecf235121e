#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "offload/device_session.h"
#include "policy/decision.h"
#include "prepare/helper_link.h"

namespace blastoff {

// Adds up the time that the process spends on calls for which kernels or timings are missing, and sends the helper
// errands once that time matters. No method waits.
class Backlog {
 public:
  Backlog(const Settings& settings, const HelperLink& helper, Warn warn)
      : settings_(settings), helper_(helper), warn_(std::move(warn)) {}

  struct Need {
    RoutineId routine;
    RoutineId kernels;  // The routine whose kernels it needs.
    CpuTarget cpu;
    int blas_threads;
    bool lacks_kernels;
    bool lacks_timings;
  };
  // For calls that have taken `seconds` in all, and `call_seconds` each.
  void add(const Need& need, double seconds, double call_seconds);
  // For a call that is predicted to take that long. A long call need not end before the helper begins.
  void foresee(const Need& need, double call_seconds) { add(need, 0, call_seconds); }

  // Why the routine has no kernels yet.
  const char* status(const Routine& routine) const;
  // Whether there is no helper, and so much time has passed that the process may as well prepare for itself.
  bool is_overdue() const { return is_overdue_; }

  struct News {
    std::vector<RoutineId> compiled;
    std::optional<std::string> failure;
  };
  // Empty unless errands are out and it is time for another look at them.
  std::optional<News> news();

 private:
  struct Entry {
    Need need;
    double seconds = 0;
    double call_seconds = 0;
    bool has_sent_compile = false;
    bool has_sent_measure = false;
  };
  void send_errands(Entry& entry);
  void send(const Errand& errand);

  const Settings& settings_;
  const HelperLink& helper_;
  Warn warn_;
  std::atomic<bool> has_no_helper_{!settings_.helper};
  std::atomic<bool> is_overdue_{false};
  std::atomic<double> next_look_at_{std::numeric_limits<double>::infinity()};
  std::array<std::atomic<bool>, kRoutines.size()> is_compiling_{};  // By representative.

  std::mutex mutex_;  // Only ever tried, so that neither a fork nor a crowd can hold up a call.
  std::map<std::tuple<RoutineId, RoutineId, void*, int>, Entry> entries_;
  double seconds_ = 0;
  std::vector<std::pair<ErrandQueue, Errand>> sent_;
  int restarts_ = 0;
};

}  // namespace blastoff
