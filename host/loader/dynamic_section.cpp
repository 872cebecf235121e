#include "host/loader/dynamic_section.h"

#include <cstring>

namespace blastoff {
namespace {

std::span<const ElfW(Dyn)> dynamic_entries(const LoadedObject& object) {
  const auto segment = std::ranges::find(object.segments, PT_DYNAMIC, &ElfW(Phdr)::p_type);
  if (segment == object.segments.end()) return {};
  const auto* entries = reinterpret_cast<const ElfW(Dyn)*>(object.load_bias + segment->p_vaddr);
  std::size_t count = 0;
  while (entries[count].d_tag != DT_NULL) ++count;
  return {entries, count};
}

// Version records are linked by offsets in bytes, and an offset of 0 ends a list.
template <class Record>
const Record* follow(const void* from, ElfW(Word) offset) {
  return offset != 0 ? reinterpret_cast<const Record*>(static_cast<const char*>(from) + offset) : nullptr;
}

}  // namespace

DynamicSection::DynamicSection(const LoadedObject& object)
    : load_bias_(object.load_bias), entries_(dynamic_entries(object)) {
  const auto value = [&](ElfW(Sxword) tag) -> std::uintptr_t {
    const auto entry = std::ranges::find(entries_, tag, &ElfW(Dyn)::d_tag);
    return entry != entries_.end() ? entry->d_un.d_val : 0;
  };
  // The dynamic linker adds the load bias to some entries in place, and leaves others as they are in the file.
  const auto address = [&](ElfW(Sxword) tag) {
    const std::uintptr_t stored = value(tag);
    return reinterpret_cast<const void*>(stored != 0 && stored < load_bias_ ? stored + load_bias_ : stored);
  };
  const auto table = [&](ElfW(Sxword) start, ElfW(Sxword) bytes) {
    return std::span(static_cast<const ElfW(Rela)*>(address(start)), value(bytes) / sizeof(ElfW(Rela)));
  };
  strings_ = static_cast<const char*>(address(DT_STRTAB));
  if (strings_ != nullptr) soname_ = strings_ + value(DT_SONAME);
  symbols_ = static_cast<const ElfW(Sym)*>(address(DT_SYMTAB));
  version_numbers_ = static_cast<const ElfW(Half)*>(address(DT_VERSYM));
  needed_versions_ = static_cast<const ElfW(Verneed)*>(address(DT_VERNEED));
  defined_versions_ = static_cast<const ElfW(Verdef)*>(address(DT_VERDEF));
  // The first DT_RELACOUNT relocations name no symbol, and a large library has a million of them.
  relocations_[0] = table(DT_RELA, DT_RELASZ).subspan(value(DT_RELACOUNT));
  if (value(DT_PLTREL) == DT_RELA) relocations_[1] = table(DT_JMPREL, DT_PLTRELSZ);
}

const char* DynamicSection::version_of(const ElfW(Sym) & symbol) const {
  constexpr ElfW(Half) kNumberBits = 0x7fff;  // The top bit marks a version that is not the default.
  const int number = version_numbers_ != nullptr ? version_numbers_[&symbol - symbols_] & kNumberBits : 0;
  if (number <= VER_NDX_GLOBAL) return nullptr;
  for (const auto* file = needed_versions_; file != nullptr; file = follow<ElfW(Verneed)>(file, file->vn_next)) {
    const auto* version = follow<ElfW(Vernaux)>(file, file->vn_aux);
    for (; version != nullptr; version = follow<ElfW(Vernaux)>(version, version->vna_next)) {
      if ((version->vna_other & kNumberBits) == number) return strings_ + version->vna_name;
    }
  }
  for (const auto* own = defined_versions_; own != nullptr; own = follow<ElfW(Verdef)>(own, own->vd_next)) {
    if (own->vd_ndx == number) return strings_ + follow<ElfW(Verdaux)>(own, own->vd_aux)->vda_name;
  }
  return nullptr;
}

// The word that is read belongs to another library, so sanitizers must not judge it.
__attribute__((no_sanitize("address", "thread"))) std::optional<Import> DynamicSection::import_of(
    const ElfW(Rela) & relocation) const {
  const ElfW(Sym) & symbol = symbols_[ELF64_R_SYM(relocation.r_info)];
  const int type = ELF64_ST_TYPE(symbol.st_info);
  if (symbol.st_name == 0 || (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)) return {};
  const void* target = nullptr;
  std::memcpy(&target, reinterpret_cast<const void*>(load_bias_ + relocation.r_offset), sizeof target);
  return Import{strings_ + symbol.st_name, version_of(symbol), target};
}

}  // namespace blastoff
