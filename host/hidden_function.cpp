#include "host/hidden_function.h"

#include <algorithm>
#include <fstream>
#include <vector>

#include "host/loader/loaded_objects.h"

namespace blastoff {
namespace {

// Empty if the file ends sooner, or the size is absurd.
template <class T>
std::vector<T> read_table(std::istream& file, std::uint64_t offset, std::uint64_t bytes) {
  constexpr std::uint64_t kMostBytes = 16 << 20;
  std::vector<T> table(bytes <= kMostBytes ? bytes / sizeof(T) : 0);
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(reinterpret_cast<char*>(table.data()), static_cast<std::streamsize>(table.size() * sizeof(T)));
  return file ? table : std::vector<T>{};
}

// An upgrade may have replaced the file, so its code is compared with the code in memory.
void* loaded_address_of(const ElfW(Sym) & function, const LoadedObject& library, std::istream& file) {
  for (const ElfW(Phdr) & segment : library.segments) {
    const std::uint64_t within = function.st_value - segment.p_vaddr;
    if (segment.p_type != PT_LOAD || (segment.p_flags & (PF_R | PF_X)) != (PF_R | PF_X)) continue;
    if (within >= segment.p_filesz || function.st_size > segment.p_filesz - within) continue;
    auto* address = reinterpret_cast<char*>(library.load_bias + function.st_value);
    const auto code = read_table<char>(file, segment.p_offset + within, function.st_size);
    if (!code.empty() && std::ranges::equal(code, std::span(address, code.size()))) return address;
  }
  return nullptr;
}

}  // namespace

void* find_hidden_function(const void* inside, std::string_view name) {
  const std::optional<LoadedObject> library = loaded_object_containing(inside);
  if (!library) return nullptr;
  std::ifstream file(library->path, std::ios::binary);
  const auto header = read_table<ElfW(Ehdr)>(file, 0, sizeof(ElfW(Ehdr)));
  if (header.empty()) return nullptr;
  const auto sections = read_table<ElfW(Shdr)>(file, header[0].e_shoff, header[0].e_shnum * sizeof(ElfW(Shdr)));
  const auto table = std::ranges::find(sections, ElfW(Word){SHT_SYMTAB}, &ElfW(Shdr)::sh_type);
  if (table == sections.end() || table->sh_link >= sections.size()) return nullptr;

  auto names = read_table<char>(file, sections[table->sh_link].sh_offset, sections[table->sh_link].sh_size);
  names.push_back('\0');
  for (const ElfW(Sym) & symbol : read_table<ElfW(Sym)>(file, table->sh_offset, table->sh_size)) {
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_name < names.size() &&
        name == &names[symbol.st_name])
      return loaded_address_of(symbol, *library, file);
  }
  return nullptr;
}

}  // namespace blastoff
