#pragma once

#include <string>

#include "report/scatter.h"

namespace blastoff {

// An SVG element with time against size on logarithmic axes. The scatter must not be empty. Its styles and the
// shapes of its marks are the page's.
std::string plot_svg(const Scatter& scatter);

}  // namespace blastoff
