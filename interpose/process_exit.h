#pragma once

namespace blastoff {

// A process that exits without this having been called says so in its summary.
void note_a_call();

// Tells the engine, once, if it is loaded and the main thread has left through pthread_exit.
void pass_on_main_thread_leaving();

}  // namespace blastoff
