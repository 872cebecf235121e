// When an input is worth keeping on the device. As with start-up, only predicted seconds count, so routes repeat.
#pragma once

#include "policy/cost_model.h"

namespace blastoff {

// What a thread has seen of one input since its contents last changed.
struct Rental {
  Index repeats = 0;
  double rent_seconds = 0;     // What a copy would have saved, or has.
  Keeping kept = Keeping::no;  // How the thread's last call had it kept.
  bool has_room = true;        // Beside the other inputs that the thread is using.
  bool can_be_tracked = false;
  bool was_rewritten = false;  // In place, and so soon that keeping it had not paid.
};

// The inputs that are large enough to keep.
using Rentals = ForEachInput<std::optional<Rental>>;

// How to keep a call's inputs, should it be offloaded.
struct ReusePlan {
  ForEachInput<Keeping> keeping{};
  double gpu_seconds = 0;               // Once the copies are there.
  double price_seconds = 0;             // What making the copies adds to this call.
  double saving_seconds = 0;            // Against the better route without them.
  double hoped_seconds = 0;             // The device's time if every input that has repeated were kept.
  ForEachInput<double> rent_seconds{};  // To add to each rental.
};

// A thread buys copies only while this is positive. It gets what they save and a small share of all its time, and
// pays for them and for the faults of rewriting tracked pages. So guessing wrong cannot slow a program by more.
inline constexpr double kFirstAllowanceSeconds = 0.15;
inline constexpr double kMostAllowanceSeconds = 1;
inline constexpr double kShareAllowed = 0.015;
double uploading_seconds(const HostMatrix& input);
double rewriting_seconds(const HostMatrix& tracked);

// Rents until buying pays: an input is kept once its repeats have lost a good part of what its upload costs.
// `usual` is the prediction without copies, and `cpus` hash them.
ReusePlan plan_reuse(const DeviceModel& device, const Demand& demand, const Prediction& usual,
                     const Rentals& rentals, int cpus, bool may_buy);
// For a call that a rule sends to the device.
ForEachInput<Keeping> keeping_by_rule(const Demand& demand, const Rentals& rentals);

}  // namespace blastoff
