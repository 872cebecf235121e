#pragma once

#include "host/hidden_process.h"
#include "prepare/errands.h"

namespace blastoff {

// The program's side of the helper: the process that compiles and measures for it. They share only files, so this
// has no state, and any thread may use it.
class HelperLink {
 public:
  // The helper gets the environment and the working directory of this moment, which gave the settings.
  HelperLink(const Settings& settings, const std::string& own_folder);

  // Queues the errand and sees to it that a helper runs. Throws with the cause.
  void send(const ErrandQueue& queue, const Errand& errand) const;
  // Starts a helper unless the queue has one. Returns whether it did, or throws with the cause.
  bool start_unless_running(const ErrandQueue& queue) const;

  enum class Ending { over, interrupted };
  // Waits until the errand is done or the helper has ended. A signal for the program ends the wait too.
  static Ending await(const ErrandQueue& queue, const Errand& errand);

 private:
  const Settings& settings_;
  Launch launch_;
  // Each variable ends with a null. Few processes start a helper, so they are taken apart only then.
  std::string environment_;
};

}  // namespace blastoff
