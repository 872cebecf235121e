// The geometry of im2col.
#pragma once

#include "core/operands.h"
#include "core/vector_arguments.h"

namespace blastoff {

struct Image {
  Index channels;
  ImageAxis down;
  ImageAxis across;

  Index pixels() const { return channels * down.size * across.size; }
  Index column_elements() const { return channels * down.taps * across.taps * down.outputs * across.outputs; }
};

inline Image to_image(Operands& operands) {
  using enum Parameter;
  const Call& call = operands.call();
  const auto axis = [&](Parameter size, Parameter taps, Parameter pad, Parameter stride, Parameter dilation) {
    operands.require(call[pad] >= 0, pad);
    for (const Parameter positive : {taps, stride, dilation}) operands.require(call[positive] > 0, positive);
    const Index room = call[size] + 2 * call[pad] - (call[dilation] * (call[taps] - 1) + 1);
    operands.require(room >= 0 || call[size] == 0, taps);  // The kernel must fit in the padded image.
    const Index outputs = operands.bad_argument() || room < 0 ? 0 : room / call[stride] + 1;
    return ImageAxis{call[size], call[taps], call[pad], call[stride], call[dilation], outputs};
  };
  return {call[channels], axis(height, kernel_h, pad_h, stride_h, dilation_h),
          axis(width, kernel_w, pad_w, stride_w, dilation_w)};
}

}  // namespace blastoff
