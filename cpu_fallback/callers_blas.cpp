#include "cpu_fallback/callers_blas.h"

#include <cstring>

#include "cpu_fallback/finder.h"
#include "cpu_fallback/integer_width.h"
#include "host/loader/imports.h"

namespace blastoff {
namespace {

std::optional<Import> import_named(const char* name, const LookupScope& scope) {
  if (!scope.object()) return {};
  return DynamicSection(*scope.object()).find_import([&](const Import& import) {
    return std::strcmp(import.name, name) == 0;
  });
}

// Chooses among the definitions that a hidden caller may have meant. If their widths differ, the call's is unknown.
class Candidates {
 public:
  explicit Candidates(Spelling spelling) : spelling_(spelling), chosen_(with_probed_width(nullptr, spelling)) {}

  // The first is chosen, except that narrow integers are the safer: a wide value can be read as a narrow one, but
  // not the other way round.
  void add(void* address) {
    if (address == nullptr || address == chosen_.address) return;
    const CpuFunction other = with_probed_width(address, spelling_);
    const bool is_first = empty();
    const bool agrees = is_first || (chosen_.is_width_known && chosen_.wide_integers == other.wide_integers);
    if (is_first || (chosen_.wide_integers && !other.wide_integers)) chosen_ = other;
    chosen_.is_width_known = agrees && other.is_width_known;
  }

  bool empty() const { return chosen_.address == nullptr; }
  const CpuFunction& chosen() const { return chosen_; }

 private:
  Spelling spelling_;
  CpuFunction chosen_;
};

// Adds what the shim stands for in each object that passes `accept`. A library's calls of its own routines do not
// count, because they would make every loaded BLAS a candidate.
void add_importers(Candidates& candidates, const char* name, auto accept) {
  const auto is_wanted = [&](const LoadedObject& object, const Import& import) {
    return std::strcmp(import.name, name) == 0 && accept(object);
  };
  for_each_importer(SIZE_MAX, is_wanted, [&](const LookupScope& scope) {
    const auto import = import_named(name, scope);
    if (!import || scope.object()->addresses.contains(symbol_in_scope_of(*scope.object(), name))) return;
    candidates.add(definition_of(*import, scope));
  });
}

void for_each_loaded_definition(const char* name, auto visit) {
  for (std::size_t position = 0; const auto object = loaded_object_at(position); ++position) {
    if (void* address = unless_ours(symbol_in_scope_of(*object, name))) visit(address, *object);
  }
}

// The return address is in code that does not import the name. So the call is a tail call from a function that this
// code called, or it comes through a pointer, from another object's import or from dlsym.
CpuFunction find_for_hidden_caller(Symbol symbol, const char* name, const LookupScope& scope) {
  Candidates candidates(symbol.spelling);
  if (scope.object()) {
    add_importers(candidates, name, [&](const LoadedObject& object) { return needs(*scope.object(), object); });
    if (!candidates.empty()) return candidates.chosen();
  }
  void* visible = scope.find(name);
  candidates.add(visible);
  add_importers(candidates, name, [](const LoadedObject&) { return true; });
  // A built-in routine is safer than one from a library that the caller may know nothing of.
  if (candidates.empty() && !routine(symbol.routine).is_built_in()) {
    for_each_loaded_definition(name, [&](void* address, const LoadedObject& library) {
      if (!was_brought_by_us(library)) candidates.add(address);
    });
  }
  if (visible == nullptr) return candidates.chosen();
  CpuFunction function = with_probed_width(visible, symbol.spelling);
  function.is_width_known = candidates.chosen().is_width_known;
  return function;
}

// For a caller that is linked with blastoff, which hides the rest of its local scope. A caller that names no BLAS
// besides has the width that the name suggests.
CpuFunction find_for_linked_caller(Symbol symbol, const char* name, const LoadedObject& caller) {
  CpuFunction named;
  CpuFunction other = with_probed_width(nullptr, symbol.spelling);
  for_each_loaded_definition(name, [&](void* address, const LoadedObject& library) {
    const CpuFunction function = with_probed_width(address, symbol.spelling);
    if (named.address == nullptr && needs(caller, library)) named = function;
    if (other.address == nullptr && function.has_width(symbol.spelling.has_suffix())) other = function;
  });
  return named.address != nullptr ? named : other;
}

CpuFunction find_definition(Symbol symbol, const void* caller) {
  const SymbolName name = spell(symbol);
  const LookupScope scope(caller);
  const auto import = import_named(name.data(), scope);
  if (!import) return kept_loaded(find_for_hidden_caller(symbol, name.data(), scope));
  void* definition = definition_of(*import, scope);
  if (definition != nullptr || routine(symbol.routine).is_built_in())
    return with_probed_width(definition, symbol.spelling);
  return kept_loaded(find_for_linked_caller(symbol, name.data(), *scope.object()));
}

}  // namespace

CpuFunction find_for_caller(Symbol symbol, const void* caller) {
  CpuFunction function = find_definition(symbol, caller);
  // Several libraries have a dqrls, each with arguments of its own. Only R's comes with a dqrdc2.
  if (symbol.routine == RoutineId::dqrls && function.address != nullptr &&
      find_in_scope_of(function.address, {RoutineId::dqrdc2, symbol.spelling}).address == nullptr)
    function.is_width_known = false;
  return function;
}

CpuFunction find_gemm_for(const CpuFunction& routine, Symbol gemm) {
  const SymbolName name = spell(gemm);
  const LookupScope scope(routine.address);
  if (!scope.object()) return {};
  void* nearest = unless_ours(symbol_in_scope_of(*scope.object(), name.data()));
  // A BLAS that is linked statically, as MKL is in PyTorch, has only the names that its program calls.
  if (nearest == nullptr && gemm.spelling.convention == Convention::cblas)
    return find_gemm_for(routine, {gemm.routine, {Convention::fortran, gemm.spelling.affixes}});
  const auto import = scope.object()->addresses.contains(nearest) ? std::nullopt : import_named(name.data(), scope);
  return with_probed_width(import ? definition_of(*import, scope) : nearest, gemm.spelling);
}

}  // namespace blastoff
