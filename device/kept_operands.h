#pragma once

#include "core/keeping.h"
#include "device/allocator.h"
#include "device/uploader.h"
#include "host/content_hash.h"
#include "host/write_tracker.h"

namespace blastoff {

// Copies of callers' matrices that outlive their calls. A copy is used only once it has been shown, within the
// call, to equal the caller's memory: by write tracking, or else by the hashes of its pieces. One lane uses the
// store.
class KeptOperands {
 public:
  static constexpr double kIdleSeconds = 5;

  KeptOperands(Allocator& allocator, Uploader& uploader, CopyPool& pool, UncheckedCommands& unchecked,
               const MemoryLimits& limits)
      : allocator_(allocator), uploader_(uploader), pool_(pool), unchecked_(unchecked), limits_(limits) {}

  struct Held {
    Inspection inspection{};
    Index reused_bytes = 0;
    bool was_hashed = false;
  };
  // Brings the input's copy up to date and holds it until `let_go`, if there is to be one and there is room. If
  // this throws, call `clear`.
  Held hold(const HostMatrix& input, Keeping keeping);
  // The copy of a view that lies within an input that is held.
  std::optional<DeviceMatrix> find(const HostMatrix& view) const;
  void let_go();

  // Frees the copies that have not been used for kIdleSeconds. Returns whether any may be left. It looks at the
  // entries only twice a second, so every call may use it.
  bool evict_idle();
  // After a failure: forgets everything. Returns whether there was a copy.
  bool clear() noexcept;

 private:
  struct Piece {
    Block block;
    std::size_t chunk;
    Hash hash{};
  };
  // An entry outlives its copy, because its hashes still tell whether the matrix has changed.
  struct Entry {
    HostMatrix host;  // A footprint.
    std::uint64_t key;
    std::vector<Block> chunks{};  // Each goes up whole.
    std::vector<Piece> pieces{};  // In the order of the chunks.
    bool has_hashes = false;
    bool has_copy = false;  // Unless the allocator has evicted it since.
    double used_at = 0;

    bool is_tracked = false;
    // The bytes before the first whole page and after the last, whose pages other data shares.
    std::vector<std::byte> head{};
    std::vector<std::byte> tail{};
    int false_alarms = 0;  // Writes to its pages that changed no element.
    bool is_untrackable = false;
  };
  using Entries = std::list<Entry>;

  std::optional<Held> hold_part_of(Entry& entry, const HostMatrix& footprint);
  Held hold_whole(Entry& entry, Keeping keeping);
  Entry& add_entry(const HostMatrix& footprint);
  void remove(Entries::iterator entry);
  void note_held(Entry& entry, const HostMatrix& footprint, DeviceAddress copy);
  void upload(Entry& entry, DeviceAddress copy, const std::vector<bool>& wanted_chunks, bool takes_hashes);

  void track(Entry& entry);
  void untrack(Entry& entry);
  bool is_unwritten(const Entry& entry, const HostMatrix& footprint) const;

  Allocator& allocator_;
  Uploader& uploader_;
  CopyPool& pool_;
  UncheckedCommands& unchecked_;
  const MemoryLimits& limits_;
  WriteTracker tracker_;
  Entries entries_;  // The last that was used is first.
  std::uint64_t last_key_ = 0;
  double next_eviction_at_ = 0;
  std::vector<std::pair<HostMatrix, DeviceMatrix>> held_;  // Footprints and their copies.
};

}  // namespace blastoff
