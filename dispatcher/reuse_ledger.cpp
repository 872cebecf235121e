#include "dispatcher/reuse_ledger.h"

#include <pthread.h>

#include <memory>

#include "host/content_hash.h"

namespace blastoff {
namespace {

constexpr std::size_t kMostLines = 1024;
constexpr int kMostMisses = 3;

bool is_kept(const Rental& rental) { return leaves_a_copy(rental.kept); }

}  // namespace

// A thread-local object would be destroyed before the exit handlers, which may still make calls.
ReuseLedger& ReuseLedger::of_this_thread() {
  static pthread_key_t key;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static bool has_key = false;
  pthread_once(&once, [] {
    has_key = pthread_key_create(&key, [](void* ledger) { delete static_cast<ReuseLedger*>(ledger); }) == 0;
  });
  if (!has_key) throw std::bad_alloc();
  if (void* own = pthread_getspecific(key)) return *static_cast<ReuseLedger*>(own);
  auto ledger = std::make_unique<ReuseLedger>();
  if (pthread_setspecific(key, ledger.get()) != 0) throw std::bad_alloc();
  return *ledger.release();
}

void ReuseLedger::start_afresh(Line& line, double& allowance) {
  constexpr Index kLongLife = 8;
  const Rental& old = line.rental;
  const double rewriting = rewriting_seconds(line.footprint);
  if (old.kept == Keeping::tracked) allowance -= rewriting;
  const bool has_paid = old.repeats >= kLongLife && (old.rent_seconds == 0 || old.rent_seconds >= 2 * rewriting);
  line.rental = {.was_rewritten = !has_paid};
}

std::size_t ReuseLedger::line_for(const HostMatrix& footprint, double& allowance) {
  const std::uint64_t sample = sample_of(footprint);
  const auto own =
      std::ranges::find_if(lines_, [&](const Line& line) { return is_same_footprint(line.footprint, footprint); });
  if (own != lines_.end()) {
    ++own->rental.repeats;
    if (std::exchange(own->sample, sample) != sample) start_afresh(*own, allowance);
    return static_cast<std::size_t>(own - lines_.begin());
  }

  // A block of a kept matrix has earned as much as the matrix.
  Line line{footprint, sample};
  for (const Line& whole : lines_) {
    if (is_kept(whole.rental) && place_in(whole.footprint, footprint))
      line.rental = {.repeats = 1, .rent_seconds = whole.rental.rent_seconds};
  }
  if (lines_.size() < kMostLines) {
    lines_.push_back(line);
    return lines_.size() - 1;
  }
  const auto oldest = std::ranges::min_element(lines_, {}, &Line::used_at);
  *oldest = line;
  return static_cast<std::size_t>(oldest - lines_.begin());
}

// Inputs that have been used since this one's last use keep their places. So a cycle that is too large for the
// device keeps a fixed part there, and does not evict each input just before its turn.
bool ReuseLedger::make_room_for(const Line& line, double room_bytes) {
  if (is_kept(line.rental)) return true;
  auto wanted = static_cast<double>(line.footprint.bytes());
  double stale = 0;
  for (const Line& other : lines_) {
    if (is_kept(other.rental))
      (other.used_at >= line.used_at ? wanted : stale) += static_cast<double>(other.footprint.bytes());
  }
  if (wanted > room_bytes) return false;
  for (Line& other : lines_) {
    if (wanted + stale > room_bytes && other.used_at < line.used_at && is_kept(other.rental)) other.rental = {};
  }
  return true;
}

Rentals ReuseLedger::look_up(const Demand& demand, double room_bytes, bool can_track, double& allowance) {
  ++calls_;
  current_ = {};
  Rentals rentals;
  for (std::size_t i = 0; i < rentals.size(); ++i) {
    if (!is_large_enough_to_keep(demand.inputs[i])) continue;
    Line& line = lines_[current_[i].emplace(line_for(footprint_of(demand.inputs[i]), allowance))];
    if (line.used_at == 0) line.used_at = calls_;
    line.rental.has_room = make_room_for(line, room_bytes);
    line.rental.can_be_tracked = can_track && !line.is_untrackable;
    line.used_at = calls_;
    rentals[i] = line.rental;
  }
  return rentals;
}

void ReuseLedger::add_rent(const ForEachInput<double>& seconds) {
  for (std::size_t i = 0; i < current_.size(); ++i) {
    if (const auto number = current_[i]) lines_[*number].rental.rent_seconds += seconds[i];
  }
}

void ReuseLedger::note_offload(const ForEachInput<Keeping>& keeping, const ForEachInput<Inspection>& inspections,
                               double& allowance) {
  for (std::size_t i = 0; i < current_.size(); ++i) {
    const auto number = current_[i];
    // What another call may have left depends on chance, so it must not steer later routes.
    if (!number || !leaves_a_copy(keeping[i])) continue;
    Line& line = lines_[*number];
    const bool relied_on_copy = is_kept(line.rental);
    line.is_untrackable |= inspections[i].is_untrackable;
    line.rental.kept = line.is_untrackable ? Keeping::hashed : keeping[i];
    // The device is full, or the calls are too far apart for a copy to last.
    line.misses_in_a_row = relied_on_copy && inspections[i].was_missing ? line.misses_in_a_row + 1 : 0;
    if (line.misses_in_a_row == kMostMisses) {
      allowance -= kMostMisses * uploading_seconds(line.footprint);
      line.rental = {};
    }
    if (!inspections[i].has_changed) continue;
    // The sample missed the change. A copy from before the last change that it saw is no news.
    for (Line& other : lines_) {
      const bool is_news =
          &other == &line ? relied_on_copy : is_kept(other.rental) && place_in(other.footprint, line.footprint);
      if (is_news) start_afresh(other, allowance);
    }
  }
}

}  // namespace blastoff
