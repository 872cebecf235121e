// ormqr and unmqr: C = op(Q) C or C op(Q).

#include "routines/qr/reflectors.h"

namespace blastoff::qr {
namespace {

HostMatrix read_vectors(Arguments& args) {
  const Index length = args[args[side] == kLeft ? m : n];
  args.require(args[k] <= length, k);
  return args.matrix(a, lda, length, args[k]).with_form(Form::triangular, true);
}

class Unmqr final : public QApplier {
 public:
  explicit Unmqr(Arguments& args) : QApplier(args, read_vectors(args), args.matrix(c, ldc, args[m], args[n])) {}
};

}  // namespace

const Descriptor unmqr = descriptor_for<Unmqr>({Extent::rows, Extent::sides, Extent::order});

}  // namespace blastoff::qr
