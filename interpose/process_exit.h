#pragma once

namespace blastoff {

// A process that exits without this having been called says so in its summary.
void note_a_call();

}  // namespace blastoff
