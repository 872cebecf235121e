// The dynamic linker's search for an object's imports, with the shim left out.
#pragma once

#include "host/loader/dynamic_section.h"

namespace blastoff {

// The search goes through the global scope, and then through the local scope of each root that depends on the
// object, oldest first. A root is an object that was given to dlopen. Its local scope is itself and its
// dependencies, breadth first. So a helper library gets the BLAS of the plug-in that loaded it, whichever BLAS the
// helper names.
class LookupScope {
 public:
  // The scope of the object that contains `address`. The object stays loaded as long as the scope exists.
  explicit LookupScope(const void* address);
  LookupScope(const LookupScope&) = delete;
  LookupScope& operator=(const LookupScope&) = delete;
  ~LookupScope();

  // Empty for generated code, which has only the global scope.
  const std::optional<LoadedObject>& object() const { return object_; }

  // What the dynamic linker would bind now. Null if there is no definition.
  void* find(const char* name, const char* version = nullptr) const;

 private:
  void* find_through_later_roots(const char* name, const char* version) const;

  void* first_root_ = nullptr;  // A dlopen handle.
  std::optional<LoadedObject> object_;
};

// Whether `dependant` names `library` among the libraries that it needs. `earlier` are the objects that were loaded
// before `library`: the dynamic linker gives a name to the first object that has it as its soname.
bool needs(const LoadedObject& dependant, const LoadedObject& library, std::span<const LoadedObject> earlier = {});

}  // namespace blastoff
