// The geometry of im2col.
#pragma once

#include "core/arguments.h"
#include "core/vector_arguments.h"

namespace blastoff {

struct Image {
  Index channels;
  ImageAxis down;
  ImageAxis across;

  Index pixels() const { return channels * down.size * across.size; }
  Index column_elements() const { return channels * down.taps * across.taps * down.outputs * across.outputs; }
};

namespace vectors {

inline Image read_image(Arguments& args) {
  const auto axis = [&](const Parameter& size, const Parameter& taps, const Parameter& pad, const Parameter& stride,
                        const Parameter& dilation) {
    args.require(args[pad] >= 0, pad);
    for (const Parameter& positive : {taps, stride, dilation}) args.require(args[positive] > 0, positive);
    const Index room = args[size] + 2 * args[pad] - (args[dilation] * (args[taps] - 1) + 1);
    args.require(room >= 0 || args[size] == 0, taps);  // The kernel must fit in the padded image.
    const Index outputs = args.bad_argument() || room < 0 ? 0 : room / args[stride] + 1;
    return ImageAxis{args[size], args[taps], args[pad], args[stride], args[dilation], outputs};
  };
  return {args[channels], axis(height, kernel_h, pad_h, stride_h, dilation_h),
          axis(width, kernel_w, pad_w, stride_w, dilation_w)};
}

}  // namespace vectors
}  // namespace blastoff
