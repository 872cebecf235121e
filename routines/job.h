#pragma once

#include <memory>

#include "core/arguments.h"
#include "core/engine_api.h"
#include "policy/workload.h"

namespace blastoff {

class Executor;
class Job;
class KernelLibrary;

struct JobPart {
  std::size_t worker;  // The position of its weight.
  double share;        // The part's fraction of the work.
  Job* job;            // Belongs to the whole.
};

// A checked call, or a part of one, which knows how much of it is left to do. This base class is a call that no
// device can take.
class Job {
 public:
  explicit Job(Demand demand) : demand_(std::move(demand)) {}
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  virtual ~Job() = default;

  const Demand& demand() const { return demand_; }

  // Why the values in the input make this call quick on the CPU, or null. It reads only a few of them.
  virtual const char* ends_early() const { return nullptr; }
  // Looks for what `finish_on_cpu` may need. It comes before any device runs the job.
  virtual bool can_finish_on(const CpuTarget& /*cpu*/) { return true; }
  // These two throw Declined if the CPU should do the job after all.
  virtual void build_kernels(KernelLibrary& /*kernels*/) {}
  // Runs some of what is left on the device, or cuts it up. Returns whether the device has more to do.
  virtual bool advance(Executor& executor);
  // Once any output is written, this does the rest. It neither allocates nor throws.
  virtual void finish_on_cpu(const CpuTarget& /*cpu*/) {}

  // Parts that may run at the same time, with work in proportion to the weights. Empty if the job stays whole.
  virtual std::vector<JobPart> split(const std::vector<double>& /*weights*/) { return {}; }
  // Gives the arrays of a LAPACK trial an input on which the routine does its usual work.
  virtual void fill_trial() const {}

 protected:
  Demand demand_;
};

// What a size of a LAPACK routine counts, for calibration to choose its trials.
enum class Extent : std::uint8_t { none, rows, order, sides };

// An operation's home. The family's folder defines it under the operation's name.
struct Descriptor {
  // Checks the arguments and describes the work. The result may be null if an argument is bad.
  std::unique_ptr<Job> (*make_job)(Arguments& arguments);
  bool is_timed = false;  // Whether calibration and `blastoff bench` may run it.
  // For LAPACK. If the routine can leave out its vectors, a second series of trials has the flags for that.
  std::array<Extent, 3> extents{};
  const char* values_only_flags = nullptr;
};

#define BLASTOFF_DECLARATION(family, name) \
  namespace family {                       \
  extern const Descriptor name;            \
  }
BLASTOFF_LIST(BLASTOFF_DECLARATION, BLASTOFF_SKIP)
#undef BLASTOFF_DECLARATION

const Descriptor& descriptor_of(const Routine& routine);

// The routine whose kernels the job needs.
const Routine& kernels_routine(const Routine& routine, const Job& job);

// Never null.
std::unique_ptr<Job> make_job(const Call& call);
std::unique_ptr<Job> cpu_only_job(const char* reason);

}  // namespace blastoff
