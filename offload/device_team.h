#pragma once

#include "host/serial_thread.h"
#include "offload/device_session.h"
#include "policy/cost_model.h"

namespace blastoff {

// The process's open devices. The first leads: it takes whatever is not split, on the thread that uses the team.
// Each of its partners has a thread of its own.
class DeviceTeam {
 public:
  // Throws if the first does not open. A partner that fails to open is left out, with a warning.
  DeviceTeam(const std::vector<DeviceInfo>& chosen, const Settings& settings, const Warn& warn);
  // A further lane of that device, with no partners.
  DeviceTeam(Device& open, const Settings& settings, const Warn& warn) : lead_(open.info, settings, warn, &open) {}

  DeviceSession& lead() { return lead_; }
  // In the order in which they were chosen. Null for a partner that is left out, keeps failing or cannot compile.
  std::vector<DeviceSession*> partners();

  // These are as for one session.
  std::string identity();
  bool is_new(const Routine& routine, const Shares& shares);
  Outcome build_kernels(const Routine& routine, Job& job);
  Outcome run(const Routine& routine, Job& job, const Shares& shares);

  void allow_compiling(bool is_allowed);
  void release_memory();

 private:
  struct Partner {
    Partner(const DeviceInfo& chosen, const Settings& settings, const Warn& warn, Device& lead)
        : session(chosen, settings, warn, &lead), thread("blastoff-feed") {}

    DeviceSession session;
    SerialThread thread;
  };

  std::vector<DeviceSession*> workers_for(const Routine& routine);
  static std::vector<double> weights_for(const std::vector<DeviceSession*>& workers, const Shares& shares);

  DeviceSession lead_;
  std::vector<std::unique_ptr<Partner>> partners_;
};

// Adds the outcome of one part of a call to that of the others. It works without memory, because output has been
// written by then and an exception would have the whole call forwarded.
void add_part(Outcome& whole, Outcome part, double share) noexcept;

}  // namespace blastoff
