#pragma once

namespace blastoff {

// Once its main thread has left through pthread_exit, a process ends with its last thread. Ours and the driver's
// never end, and take no signal. So this starts a thread that does what the host's last would have done.
void exit_after_hosts_last_thread();

}  // namespace blastoff
