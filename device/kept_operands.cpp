#include "device/kept_operands.h"

#include <cstring>

#include "host/fresh_pages.h"
#include "host/stopwatch.h"
#include "policy/workload.h"

namespace blastoff {
namespace {

constexpr int kMostFalseAlarms = 3;
constexpr double kEvictionIntervalSeconds = 0.5;
// The hashes of this much take 30 MiB.
constexpr Index kMostRememberedBytes = Index{64} << 30;

Index stored_bytes_of(const HostMatrix& matrix) { return static_cast<Index>(stored_bytes(matrix)); }

bool contains(const Block& outer, const Block& inner) {
  const auto covers = [](Range a, Range b) { return a.begin <= b.begin && b.end() <= a.end(); };
  return covers(outer.rows, inner.rows) && covers(outer.cols, inner.cols);
}

// The common part, relative to `outer`.
Block clipped(const Block& block, const Block& outer) {
  const auto clip = [](Range x, Range y) {
    return Range::between(std::max(x.begin, y.begin) - y.begin, std::min(x.end(), y.end()) - y.begin);
  };
  return {clip(block.rows, outer.rows), clip(block.cols, outer.cols)};
}

AddressRange between(std::uintptr_t begin, std::uintptr_t end) { return {begin, end > begin ? end - begin : 0}; }

AddressRange common_part(AddressRange a, AddressRange b) {
  return between(std::max(a.begin, b.begin), std::min(a.begin + a.size, b.begin + b.size));
}

AddressRange span_of(const HostMatrix& footprint) {
  return between(reinterpret_cast<std::uintptr_t>(footprint.origin),
                 reinterpret_cast<std::uintptr_t>(footprint.at(footprint.rows, footprint.cols - 1)));
}

AddressRange whole_pages_in(AddressRange span) {
  const std::uintptr_t mask = page_bytes() - 1;
  return between((span.begin + mask) & ~mask, (span.begin + span.size) & ~mask);
}

AddressRange pages_around(AddressRange span) {
  const std::uintptr_t mask = page_bytes() - 1;
  return between(span.begin & ~mask, (span.begin + span.size + mask) & ~mask);
}

}  // namespace

KeptOperands::Held KeptOperands::hold(const HostMatrix& input, Keeping keeping) {
  const HostMatrix footprint = footprint_of(input);
  if (keeping == Keeping::no || find(footprint)) return {};
  // A second input that overlaps the first must not replace the first's copy, which is held.
  const auto is_held = [&](const Entry& entry) {
    return std::ranges::any_of(held_,
                               [&](const auto& held) { return place_in(entry.host, held.first).has_value(); });
  };
  const auto own =
      std::ranges::find_if(entries_, [&](const Entry& entry) { return is_same_footprint(entry.host, footprint); });
  bool has_changed = false;
  if (own == entries_.end() || !own->has_copy) {
    const auto whole = std::ranges::find_if(
        entries_, [&](const Entry& entry) { return entry.has_copy && place_in(entry.host, footprint); });
    const std::optional<Held> part = whole != entries_.end() ? hold_part_of(*whole, footprint) : std::nullopt;
    if (part && !part->inspection.has_changed) return *part;
    has_changed = part.has_value();
    if (has_changed && !is_held(*whole)) remove(whole);
  }
  const bool has_own = own != entries_.end();
  if (keeping == Keeping::if_there && (!has_own || !own->has_copy)) return {.inspection = {has_changed}};
  if (footprint.bytes() > std::min(limits_.buffer_bytes, limits_.total_bytes / 10 * 9)) return {};

  Held held = hold_whole(has_own ? *own : add_entry(footprint), keeping);
  held.inspection.has_changed |= has_changed;
  return held;
}

// Empty if the entry is of no use. Only the footprint is sure to be mapped: the rest of the entry may have been
// freed.
std::optional<KeptOperands::Held> KeptOperands::hold_part_of(Entry& entry, const HostMatrix& footprint) {
  const Block place = *place_in(entry.host, footprint);
  Held held{.inspection = {.is_untrackable = entry.is_untrackable}, .reused_bytes = stored_bytes_of(footprint)};
  const std::optional<DeviceAddress> copy = allocator_.hold(entry.key);
  entry.has_copy = copy.has_value();
  if (!copy) return {};

  if (!is_unwritten(entry, footprint)) {
    std::vector<Block> numbers;
    Index bytes = 0;
    for (Index i = 0; i < std::ssize(entry.pieces); ++i) {
      const Block& piece = entry.pieces.data()[i].block;
      const Block common = clipped(piece, place);
      if (common.empty() || footprint.block(common).stored_part().empty()) continue;
      numbers.push_back({{i, 1}, {}});
      bytes += entry.host.block(piece).bytes();
    }
    // A copy of its own is then cheaper to check.
    if (bytes > 3 * footprint.bytes()) return {};
    std::atomic<bool> has_changed{false};
    pool_.run(std::move(numbers), [&](const Block& number) {
      const Piece& piece = entry.pieces.data()[number.rows.begin];
      const HostMatrix block = entry.host.block(piece.block);
      if (!has_changed &&
          (contains(place, piece.block) ? hash_of_block(block) : hash_if_mapped(block)) != piece.hash)
        has_changed = true;
    });
    if (has_changed) return Held{.inspection = {.has_changed = true}};
    held.was_hashed = true;
  }
  note_held(entry, footprint, *copy);
  return held;
}

KeptOperands::Held KeptOperands::hold_whole(Entry& entry, Keeping keeping) {
  Held held;
  std::optional<DeviceAddress> copy = entry.has_copy ? allocator_.hold(entry.key) : std::nullopt;
  if (copy && is_unwritten(entry, entry.host)) {
    note_held(entry, entry.host, *copy);
    return {.reused_bytes = stored_bytes_of(entry.host)};
  }

  // Protecting comes before reading, so that no write can fall between them unseen. Pages that have just been
  // written are left alone for one call, since the program may be about to write them again.
  const bool was_written = copy && entry.is_tracked;
  untrack(entry);
  const bool had_copy = copy.has_value();
  if (!copy) copy = allocator_.hold_new(entry.key, entry.host.bytes());
  entry.has_copy = copy.has_value();
  if (!copy) return held;
  if (keeping == Keeping::tracked && !was_written && !entry.is_untrackable) track(entry);

  std::vector<Hash> old_hashes(entry.pieces.size());
  std::ranges::transform(entry.pieces, old_hashes.begin(), &Piece::hash);
  std::vector<bool> is_stale(entry.chunks.size(), !had_copy);
  if (had_copy) {
    std::vector<Block> numbers(entry.pieces.size());
    for (Index i = 0; i < std::ssize(numbers); ++i) numbers.data()[i].rows = {i, 1};
    pool_.run(std::move(numbers), [&entry](const Block& number) {
      Piece& piece = entry.pieces.data()[number.rows.begin];
      piece.hash = hash_of_block(entry.host.block(piece.block));
    });
  } else {
    upload(entry, *copy, is_stale, true);
  }
  for (std::size_t i = 0; i < entry.pieces.size(); ++i) {
    if (entry.pieces[i].hash == old_hashes[i]) continue;
    is_stale[entry.pieces[i].chunk] = true;
    held.inspection.has_changed = entry.has_hashes;
  }
  entry.has_hashes = true;
  if (had_copy) {
    const Index before = uploader_.bytes_moved();
    upload(entry, *copy, is_stale, false);
    held.reused_bytes = std::max<Index>(0, stored_bytes_of(entry.host) - (uploader_.bytes_moved() - before));
    held.was_hashed = true;
  }

  if (was_written && !held.inspection.has_changed && ++entry.false_alarms == kMostFalseAlarms)
    entry.is_untrackable = true;
  held.inspection.is_untrackable = entry.is_untrackable;
  note_held(entry, entry.host, *copy);
  return held;
}

// With `takes_hashes`, each piece is hashed just before it is staged, while it is in the cache.
void KeptOperands::upload(Entry& entry, DeviceAddress copy, const std::vector<bool>& wanted_chunks,
                          bool takes_hashes) {
  const HostMatrix host = entry.host.with_form(Form::general);
  auto first = entry.pieces.begin();
  for (std::size_t number = 0; number < entry.chunks.size(); ++number) {
    const auto last =
        std::find_if(first, entry.pieces.end(), [=](const Piece& piece) { return piece.chunk > number; });
    const std::span pieces(std::exchange(first, last), last);
    if (!wanted_chunks[number]) continue;
    const Block chunk = entry.chunks[number];
    uploader_.push(host.copy_at(copy).block(chunk), [=](const Block& within, const HostMatrix& staged) {
      const Block block = within.inside(chunk);
      for (Piece& piece : pieces) {
        if (takes_hashes && contains(piece.block, block)) piece.hash = hash_of_block(host.block(block));
      }
      gather(1, host.block(block), staged);
    });
  }
  uploader_.send_all();
  wait_for(unchecked_.take());
}

// The pieces are those in which the uploader fills each chunk.
KeptOperands::Entry& KeptOperands::add_entry(const HostMatrix& footprint) {
  Entry entry{footprint, ++last_key_, split_by_bytes(footprint, StagingRing::kSlotBytes)};
  for (std::size_t number = 0; number < entry.chunks.size(); ++number) {
    const Block& chunk = entry.chunks[number];
    for (const Block& piece : CopyPool::pieces_of(footprint.block(chunk).with_form(Form::general)))
      entry.pieces.push_back({piece.inside(chunk), number});
  }
  return entries_.emplace_front(std::move(entry));
}

void KeptOperands::remove(Entries::iterator entry) {
  untrack(*entry);
  allocator_.evict(entry->key);
  entries_.erase(entry);
}

void KeptOperands::note_held(Entry& entry, const HostMatrix& footprint, DeviceAddress copy) {
  entry.used_at = steady_seconds();
  held_.emplace_back(footprint, entry.host.copy_at(copy).block(*place_in(entry.host, footprint)));
  entries_.splice(entries_.begin(), entries_, std::ranges::find(entries_, entry.key, &Entry::key));
}

std::optional<DeviceMatrix> KeptOperands::find(const HostMatrix& view) const {
  for (const auto& [footprint, copy] : held_) {
    const std::optional<Block> place = place_in(footprint, footprint_of(view));
    if (!place) continue;
    DeviceMatrix found = view.copy_at(copy.at(place->rows.begin, place->cols.begin));
    found.ld = copy.ld;
    return found;
  }
  return {};
}

void KeptOperands::let_go() {
  held_.clear();
  allocator_.give_back();
}

bool KeptOperands::evict_idle() {
  const double now = steady_seconds();
  if (now < next_eviction_at_) return true;
  next_eviction_at_ = now + kEvictionIntervalSeconds;
  bool has_any = false;
  Index remembered_bytes = 0;
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    if (entry->has_copy && now - entry->used_at > kIdleSeconds) {
      allocator_.evict(entry->key);
      entry->has_copy = false;
    }
    if (!entry->has_copy) untrack(*entry);
    has_any |= entry->has_copy;
    remembered_bytes += entry->host.bytes();
    const auto current = entry++;
    if (!current->has_copy && remembered_bytes > kMostRememberedBytes) remove(current);
  }
  if (!has_any) tracker_.stop();
  return has_any;
}

bool KeptOperands::clear() noexcept {
  const bool had_copy = std::ranges::any_of(entries_, &Entry::has_copy);
  held_.clear();
  while (!entries_.empty()) remove(entries_.begin());
  tracker_.stop();
  return had_copy;
}

void KeptOperands::track(Entry& entry) {
  const AddressRange span = span_of(entry.host);
  const AddressRange pages = whole_pages_in(span);
  const std::vector<AddressRange> mappings = WriteTracker::mappings_of(pages);
  // "Unwritten" means since anyone last protected a page, so no other entry may go on relying on these pages. Nor
  // may one rely on a mapping that has replaced its own, once that is watched too.
  std::vector<AddressRange> spoilt{pages};
  for (const AddressRange mapping : mappings) {
    if (!tracker_.is_watched(mapping)) spoilt.push_back(mapping);
  }
  for (Entry& other : entries_) {
    const auto meets = [own = whole_pages_in(span_of(other.host))](AddressRange range) {
      return common_part(own, range).size > 0;
    };
    if (other.is_tracked && std::ranges::any_of(spoilt, meets)) {
      untrack(other);
      // Two entries that overlap would otherwise take the tracking from each other at every call.
      if (meets(pages) && ++other.false_alarms >= kMostFalseAlarms) other.is_untrackable = true;
    }
  }
  entry.is_tracked = tracker_.protect(pages, mappings);
  entry.is_untrackable = !entry.is_tracked;
  if (!entry.is_tracked) return;
  const auto bytes_at = [](std::uintptr_t address) { return reinterpret_cast<const std::byte*>(address); };
  entry.head.assign(bytes_at(span.begin), bytes_at(pages.begin));
  entry.tail.assign(bytes_at(pages.begin + pages.size), bytes_at(span.begin + span.size));
}

void KeptOperands::untrack(Entry& entry) {
  if (std::exchange(entry.is_tracked, false)) tracker_.unprotect(whole_pages_in(span_of(entry.host)));
}

bool KeptOperands::is_unwritten(const Entry& entry, const HostMatrix& footprint) const {
  if (!entry.is_tracked) return false;
  const AddressRange whole = span_of(entry.host);
  const AddressRange pages = whole_pages_in(whole);
  const AddressRange span = span_of(footprint);
  const auto is_same = [&](std::uintptr_t address, const std::vector<std::byte>& saved) {
    const AddressRange part = common_part(span, {address, saved.size()});
    return part.size == 0 || std::memcmp(part.start(), saved.data() + (part.begin - address), part.size) == 0;
  };
  return is_same(whole.begin, entry.head) && is_same(pages.begin + pages.size, entry.tail) &&
         tracker_.is_unwritten(common_part(pages, pages_around(span)));
}

}  // namespace blastoff
