#include "routines/lapack/saved_input.h"

namespace blastoff {

void SavedInput::save(const HostMatrix& a, const HostMatrix& workspace, CopyPool& pool) {
  // The imaginary parts of a Hermitian diagonal are to be kept too.
  input_ = (a.is_structured() ? a.with_form(Form::triangular, a.lower) : a).as_stored();
  if (workspace.bytes() < input_.bytes())
    own_memory_ = std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(input_.bytes()));
  const HostMatrix copy = input_.copy_at(own_memory_ ? own_memory_.get() : workspace.origin);
  pool.run(CopyPool::pieces_of(input_),
           [&](const Block& piece) { gather(1, input_.block(piece), copy.block(piece)); });
  copy_ = copy;
}

}  // namespace blastoff
