#include "dispatcher/census.h"

#include "host/cpu_share.h"

namespace blastoff {
namespace {

constexpr double kSecondsBetweenCounts = 0.05;

Census* the_census = nullptr;

}  // namespace

Census::Census(Presence& presence) : presence_(presence) {
  the_census = this;
  has_key_ = pthread_key_create(&living_key_, [](void*) { --the_census->living_threads_; }) == 0;
  pthread_atfork(nullptr, nullptr, [] {
    if (the_census->has_key_) pthread_setspecific(the_census->living_key_, nullptr);
    the_census->threads_so_far_ = 0;
    the_census->living_threads_ = 0;
    the_census->missed_seconds_ = 0;
  });
}

bool Census::join(Member& member) {
  if (member.own_cpus > 0) return false;
  member.family_cpus = family_cpu_count();
  member.own_cpus = process_cpu_count();
  ++threads_so_far_;
  if (has_key_ && pthread_setspecific(living_key_, this) == 0) ++living_threads_;
  return true;
}

const Crowd& Census::crowd_of(Member& member, int blas_threads, bool counts_processes) {
  Crowd& crowd = member.crowd;
  crowd.threads_so_far = threads_so_far_;
  crowd.threads = std::max<Index>(crowd.threads, living_threads_);
  crowd.calls_on_own_cpus = std::max(1, member.own_cpus / std::max(1, blas_threads));
  crowd.calls_on_machine = std::max(1, member.family_cpus / std::max(1, blas_threads));
  if (counts_processes && member.seconds_until_count <= 0) {
    crowd.processes = std::max(crowd.processes, presence_.count_siblings());
    member.seconds_until_count = kSecondsBetweenCounts;
  }
  return crowd;
}

}  // namespace blastoff
