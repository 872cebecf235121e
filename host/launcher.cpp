#include "host/launcher.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "core/text.h"

namespace blastoff {
namespace {

using Lookup = std::function<std::string(const char*)>;

// MPI's ranks are ints. Slurm numbers its batch and interactive steps above this limit, so they count as no step.
constexpr Index kLargestLauncherNumber = 0x7fffffff;

std::optional<Index> launcher_number(std::string_view text) {
  const auto number = parse_number<Index>(text);
  return number && *number >= 0 && *number <= kLargestLauncherNumber ? number : std::nullopt;
}

// In "2(x3),1", nodes 0 to 2 have two tasks and node 3 has one.
std::optional<Index> tasks_on_node(const std::string& counts, Index node) {
  std::istringstream runs(counts);
  for (std::string run; std::getline(runs, run, ',');) {
    std::optional<Index> nodes = 1;
    const std::size_t mark = run.find("(x");
    if (mark != std::string::npos && run.ends_with(')'))
      nodes = launcher_number(run.substr(mark + 2, run.size() - mark - 3));
    if (!nodes) break;
    if (node < *nodes) return launcher_number(run.substr(0, mark));
    node -= *nodes;
  }
  return {};
}

void set_local(Placement& placement, std::optional<Index> rank, std::optional<Index> ranks) {
  placement.local_rank = rank.value_or(0);
  placement.local_ranks = std::max(placement.local_rank + 1, ranks.value_or(1));
}

bool read_mpirun(const Lookup& variable, const char* rank_name, const char* count_name, Placement& placement) {
  const auto rank = launcher_number(variable(rank_name));
  const auto ranks = launcher_number(variable(count_name));
  if (!rank && !ranks) return false;
  set_local(placement, rank, ranks);
  placement.rank_variable = rank ? rank_name : count_name;
  return true;
}

// A batch script has task numbers too, and the counts of the whole allocation, but it is one process.
bool read_job_step(const Lookup& variable, Placement& placement) {
  const std::string counts = variable("SLURM_STEP_TASKS_PER_NODE");
  const std::string step = variable("SLURM_STEP_ID");
  if (counts.empty() || (!step.empty() && !launcher_number(step))) return false;
  const auto number = [&](const char* name) { return launcher_number(variable(name)); };
  set_local(placement, number("SLURM_LOCALID"), tasks_on_node(counts, number("SLURM_NODEID").value_or(0)));
  placement.host_cpus = number("SLURM_CPUS_ON_NODE").value_or(0);

  const std::string ids = variable("SLURM_STEP_GPUS");
  const std::string per_task = variable("SLURM_GPUS_PER_TASK");  // Such as "2" or "volta:2".
  const Index for_each_task = launcher_number(per_task.substr(per_task.rfind(':') + 1)).value_or(0);
  placement.host_gpus = std::max({placement.host_gpus, ids.empty() ? 0 : std::ranges::count(ids, ',') + 1,
                                  for_each_task * placement.local_ranks});
  return true;
}

}  // namespace

bool has_controlling_terminal() {
  const int terminal = open("/dev/tty", O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  return terminal >= 0 && close(terminal) == 0;
}

Placement read_placement(const Lookup& variable, bool (*has_terminal)()) {
  // The other tasks of `srun --pty` have no terminal, so their shells end at once. A step that is started from the
  // shell inherits the variable, but not the terminal.
  const bool is_shell = !variable("SLURM_PTY_PORT").empty() && has_terminal();
  Placement placement;
  placement.host_gpus = launcher_number(variable("SLURM_GPUS_ON_NODE")).value_or(0);
  // Under an mpirun inside an allocation, Slurm's variables describe the script or mpirun's daemon.
  const bool is_launched =
      read_mpirun(variable, "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE", placement) ||
      read_mpirun(variable, "MPI_LOCALRANKID", "MPI_LOCALNRANKS", placement) ||
      (!is_shell && read_job_step(variable, placement));
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PMI_ID"}) {
    if (!placement.rank) placement.rank = launcher_number(variable(name));
  }
  // A batch script is task 0 without being a rank.
  const auto task = launcher_number(variable("SLURM_PROCID"));
  if (!placement.rank && (is_launched || task > 0)) placement.rank = task;
  return placement;
}

Hand deal(const Placement& placement, Index devices, Index visible) {
  // If the job has more GPUs than this rank sees, the launcher has split them among groups of neighbouring ranks.
  const Index groups = std::max<Index>(1, placement.host_gpus / visible);
  const Index ranks = (placement.local_ranks + groups - 1) / groups;
  const Index first = placement.local_rank % ranks % devices;
  Hand hand{{}, (ranks - first + devices - 1) / devices};
  for (Index device = first; device < devices; device += ranks) hand.devices.push_back(device);
  return hand;
}

}  // namespace blastoff
