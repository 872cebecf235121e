#pragma once

#include <vector>

#include "policy/reuse.h"

namespace blastoff {

// The large inputs that one thread has used lately. It only steers: a sample of the contents suggests that an input
// is unchanged, and the store makes sure. Like the thread's other accounts, it depends neither on a clock nor on
// what the device really holds, unless a copy keeps going missing.
class ReuseLedger {
 public:
  // The calling thread's, which ends with the thread.
  static ReuseLedger& of_this_thread();

  // Notes a use of the call's inputs. `allowance` pays for any rewriting that this shows.
  Rentals look_up(const Demand& demand, double room_bytes, bool can_track, double& allowance);
  // These two are for the call that was looked up last.
  void add_rent(const ForEachInput<double>& seconds);
  void note_offload(const ForEachInput<Keeping>& keeping, const ForEachInput<Inspection>& inspections,
                    double& allowance);

 private:
  struct Line {
    HostMatrix footprint;
    std::uint64_t sample;
    Rental rental{};
    Index used_at = 0;  // In calls.
    int misses_in_a_row = 0;
    bool is_untrackable = false;
  };

  std::size_t line_for(const HostMatrix& footprint, double& allowance);
  bool make_room_for(const Line& line, double room_bytes);
  static void start_afresh(Line& line, double& allowance);

  std::vector<Line> lines_;
  ForEachInput<std::optional<std::size_t>> current_{};
  Index calls_ = 0;
};

}  // namespace blastoff
