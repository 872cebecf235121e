// What Open MPI, MPICH's Hydra and Slurm tell a process about its place in a job.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/precision.h"

namespace blastoff {

// Without a launcher, a process is alone on its host.
struct Placement {
  std::optional<Index> rank{};
  Index local_rank = 0;
  Index local_ranks = 1;
  // What the launcher has given the job on this host, which may be more than one rank sees. Zero: unknown.
  Index host_gpus = 0;
  Index host_cpus = 0;
  // The ranks have this variable, and their launcher does not. Empty under srun, whose daemon is not the job's.
  std::string rank_variable{};
  int known_cpu_share = 0;  // The helper is told its program's, since it is no child of the launcher.

  bool shares_host() const { return local_ranks > 1; }
};

// `variable` gives an environment variable's trimmed value, empty if unset. A senseless value counts as unset.
// `has_terminal` is asked only under `srun --pty`.
Placement read_placement(const std::function<std::string(const char*)>& variable, bool (*has_terminal)());
bool has_controlling_terminal();

// One rank's part of the devices that it sees.
struct Hand {
  std::vector<Index> devices;  // In ascending order, and never empty.
  Index sharing_ranks = 1;     // The ranks that use each of the devices, counting this rank.
};

// Deals `devices` out to the local ranks in turn. `visible` counts all the GPUs that this rank sees, dealt or not.
Hand deal(const Placement& placement, Index devices, Index visible);

}  // namespace blastoff
