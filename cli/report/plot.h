#pragma once

#include <string>

#include "report/scatter.h"

namespace blastoff {

// An SVG element with time against size on logarithmic axes. The page defines the styles and the shapes of the
// marks.
std::string plot_svg(const Scatter& scatter);

}  // namespace blastoff
