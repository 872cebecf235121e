// What a loaded object tells the dynamic linker: its name, the libraries that it needs and the functions that it
// imports.
#pragma once

#include <algorithm>
#include <array>

#include "host/loader/loaded_objects.h"

namespace blastoff {

// A function that the dynamic linker looks up for an object. The object may define the function too.
struct Import {
  const char* name;
  const char* version;  // Null if any version will do.
  const void* target;   // Where the import leads now. With lazy binding, a stub until the first call.
};

// The object must stay loaded while its DynamicSection is in use.
class DynamicSection {
 public:
  explicit DynamicSection(const LoadedObject& object);

  // Empty if the object has no soname.
  const char* soname() const { return soname_; }

  // Whether `accept` holds for a DT_NEEDED name.
  template <class Predicate>
  bool needs_any(Predicate accept) const {
    return std::ranges::any_of(entries_, [&](const auto& entry) {
      return entry.d_tag == DT_NEEDED && accept(strings_ + entry.d_un.d_val);
    });
  }

  // The first import for which `accept` holds.
  template <class Predicate>
  std::optional<Import> find_import(Predicate accept) const {
    for (const auto& table : relocations_) {
      for (const auto& relocation : table) {
        if (const auto import = import_of(relocation); import && accept(*import)) return import;
      }
    }
    return {};
  }

  // Takes an entry of this object's symbol table. Null if the symbol has no version.
  const char* version_of(const ElfW(Sym) & symbol) const;

 private:
  std::optional<Import> import_of(const ElfW(Rela) & relocation) const;

  std::uintptr_t load_bias_;
  std::span<const ElfW(Dyn)> entries_;
  const char* strings_ = nullptr;
  const char* soname_ = "";
  const ElfW(Sym) * symbols_ = nullptr;
  const ElfW(Half) * version_numbers_ = nullptr;
  const ElfW(Verneed) * needed_versions_ = nullptr;
  const ElfW(Verdef) * defined_versions_ = nullptr;
  std::array<std::span<const ElfW(Rela)>, 2> relocations_{};
};

}  // namespace blastoff
