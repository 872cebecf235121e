#include "routines/level3/level3_job.h"

#include "core/split.h"
#include "cpu_fallback/cpu_level3.h"
#include "routines/executor.h"
#include "routines/level3/streamed_batches.h"
#include "routines/level3/streamed_solve.h"
#include "routines/level3/streamed_update.h"
#include "routines/thin_run.h"
#include "steps/step_plan.h"

namespace blastoff {
namespace {

// Halving a matrix of this order frees next to nothing, because its packed form is padded to whole tiles.
constexpr Index kLeastOrder = 32;

bool has_part_of_a_structure(const Update& update) {
  const auto is_part = [](const HostMatrix& matrix) {
    return matrix.is_structured() && !matrix.is_diagonal_block();
  };
  return is_part(update.a) || is_part(update.b) || is_part(update.c);
}

GemmKernels& gemm_for(Executor& executor, Precision precision) {
  GemmKernels& kernels = required(executor.kernels().gemm(precision));
  executor.note_kernel(kernels.variant().name);
  return kernels;
}

}  // namespace

Level3Job::Level3Job(Level3Task task, double work) : Job({work, nullptr, std::move(task)}) {
  if (work == 0) return;
  if (const auto* solve = std::get_if<Solve>(&whole())) demand_.inputs = {solve->a};
  // A triangular product overwrites its other operand, and a rank-2k update may scale A on its way up.
  if (const auto* update = std::get_if<Update>(&whole()); update != nullptr && !update->second) {
    const bool b_is_a = is_same_footprint(footprint_of(update->a), footprint_of(update->b));
    demand_.inputs = {
        update->b.is_triangular() ? HostMatrix{} : update->a,
        update->a.is_triangular() || (b_is_a && !update->b.is_triangular()) ? HostMatrix{} : update->b};
  }
  if (const auto thin = thin_form(false)) mark_thin(demand_, *thin);
}

std::optional<ThinTask> Level3Job::thin_form(bool verifies) const {
  return verifies ? std::nullopt : std::visit([](const auto& task) { return as_thin(task); }, whole());
}

void Level3Job::build_kernels(KernelLibrary& kernels) {
  if (const auto thin = thin_form(kernels.settings().verify)) return build_thin_kernels(kernels, thin->a.precision);
  for_each_workload(demand_.load, [&](const Workload& load) {
    required(kernels.gemm(load.precision));
    if (load.is_triangular()) required(kernels.get<TriangleKernel>(load.precision));
  });
}

bool Level3Job::advance(Executor& executor) {
  if (const auto thin = is_untouched_ ? thin_form(executor.conditions().verify) : std::nullopt) {
    const ThinResult result = run_thin(executor, *thin);
    is_untouched_ = result != ThinResult::done;
    if (result != ThinResult::does_not_fit) return is_untouched_;
  }
  if (is_untouched_) to_do_.push_back({whole()});
  is_untouched_ = false;
  const Remainder& first = to_do_.front();
  if (first.is_whole_task()) {
    std::visit([&](const auto& task) { take(executor, task); }, first.task);
  } else {
    Remainders parts;
    first.for_each_task([&](const auto& part) { parts.push_back({part}); });
    replace_first(parts);
  }
  return !to_do_.empty();
}

void Level3Job::take(Executor& executor, const Update& update) {
  if (has_part_of_a_structure(update) || (update.second && !update.c.is_structured())) return take_in_parts(update);
  const Precision precision = update.precision();
  GemmKernels& gemm = gemm_for(executor, precision);
  TriangleKernel* triangles =
      update.is_triangular() ? &required(executor.kernels().get<TriangleKernel>(precision)) : nullptr;
  if (const auto plan = UpdatePlan::make(update, gemm.packing(), executor.conditions().limits)) {
    StreamedUpdate pipeline(executor.conditions(), gemm, triangles, *plan, to_do_.front());
    if (executor.stream(pipeline, {precision, true, triangles != nullptr})) to_do_.pop_front();
    return;
  }
  const Index order = update.c.is_structured() ? update.c.rows : update.depth();
  if (update.is_general() || order <= kLeastOrder) return executor.stop_for_room(Stop::cap_too_small, kNoRoom);
  take_in_parts(update);
}

void Level3Job::take(Executor& executor, const Solve& solve) {
  const Precision precision = solve.b.precision;
  GemmKernels& gemm = gemm_for(executor, precision);
  TriangleKernel& triangles = required(executor.kernels().get<TriangleKernel>(precision));
  if (const auto width = StreamedSolve::plan(solve, gemm.packing(), executor.conditions().limits)) {
    const KernelsUsed used{precision, solve.order() > triangles.solve_order(), true};
    StreamedSolve pipeline(executor.conditions(), gemm, triangles, *width, to_do_.front());
    if (executor.stream(pipeline, used)) to_do_.pop_front();
    return;
  }
  if (solve.order() <= kLeastOrder) return executor.stop_for_room(Stop::cap_too_small, kNoRoom);
  take_in_parts(solve);
}

// The products of a batch are independent, so they may be reordered.
void Level3Job::take(Executor& executor, const Batches& batches) {
  const Precision precision = batches.front().pattern.precision();
  GemmKernels& gemm = gemm_for(executor, precision);
  const auto can_bundle = [&](const Batch& batch) {
    return StreamedBatches::takes(batch, gemm.packing(), executor.conditions().limits);
  };
  if (std::ranges::all_of(batches, can_bundle)) {
    StreamedBatches pipeline(executor.conditions(), gemm, to_do_.front());
    if (executor.stream(pipeline, {precision, true})) to_do_.pop_front();
    return;
  }

  Batches bundled;
  Remainders parts;
  Remainders without_products;
  for (const Batch& batch : batches) {
    if (can_bundle(batch)) {
      bundled.push_back(batch);
    } else if (!batch.pattern.has_product()) {
      without_products.push_back({Batches{batch}});
    } else {
      parts.push_back({batch.at(batch.products.begin)});
      Batch rest = batch;
      rest.products = Range::between(batch.products.begin + 1, batch.products.end());
      if (rest.products.size > 0) parts.push_back({Batches{rest}});
    }
  }
  if (!bundled.empty()) parts.push_front({std::move(bundled)});
  replace_first(parts);
  for_cpu_.splice(for_cpu_.end(), without_products);
}

template <class Whole>
void Level3Job::take_in_parts(const Whole& task) {
  Remainders parts;
  decompose(task, [&](const auto& part) { parts.push_back({part}); });
  replace_first(parts);
}

void Level3Job::replace_first(Remainders& parts) {
  to_do_.pop_front();
  to_do_.splice(to_do_.begin(), parts);
}

void Level3Job::finish_on_cpu(const CpuTarget& cpu) {
  const auto run = [&](const auto& task) { run_on_cpu(cpu.gemm, task); };
  if (is_untouched_) std::visit(run, whole());
  is_untouched_ = false;
  for (Remainders* list : {&for_cpu_, &to_do_}) {
    for (const Remainder& rest : *list) rest.for_each_task(run);
    list->clear();
  }
  for (Level3Job& part : parts_) part.finish_on_cpu(cpu);
}

std::vector<JobPart> Level3Job::split(const std::vector<double>& weights) {
  std::list<Level3Job> jobs;
  std::vector<JobPart> parts;
  for (Part& part : split_task(whole(), weights))
    parts.push_back({part.worker, part.share, &jobs.emplace_back(std::move(part.task), part.share * demand_.work)});
  if (parts.size() < 2) return {};
  parts_.swap(jobs);
  is_untouched_ = false;
  return parts;
}

}  // namespace blastoff
