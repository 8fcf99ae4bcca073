#include "compiler/passes/loops/interchange_loops.hpp"

namespace weft::detail::compiler {

namespace {

using contract::AxisOrder;

constexpr double guessed_trip_count = 16;
/// A line that is partly written has to be read too.
constexpr double write_weight = 2;
constexpr double least_saving = 0.75;

/// The bytes of cache lines that one more index on `axis` brings in.
double traffic_along(const AccessPatterns& patterns, unsigned axis) {
  double bytes = 0;
  for (const AccessPattern& pattern : patterns) {
    const Step& step = pattern.steps.at(axis);
    bytes += (step.kind == Step::Kind::constant ? std::min(std::abs(step.size), line_bytes)
                                                : line_bytes) *
             (pattern.writes ? write_weight : 1) * std::pow(guessed_trip_count, pattern.depth);
  }
  return bytes;
}

double widest_step(const AccessPatterns& patterns, unsigned axis) {
  double widest = 0;
  for (const AccessPattern& pattern : patterns)
    widest = std::max(widest, std::abs(pattern.steps.at(axis).size));
  return widest;
}

unsigned choose_innermost(const AccessPatterns& patterns, unsigned axes) {
  unsigned best = 0;
  double least = least_saving * traffic_along(patterns, 0);
  for (unsigned axis = 1; axis < axes; ++axis) {
    const bool follows_memory = llvm::any_of(patterns, [&](const AccessPattern& pattern) {
      return pattern.is_strided(0) && pattern.steps.at(axis).is_within(line_bytes - 1);
    });
    if (const double traffic = traffic_along(patterns, axis); follows_memory && traffic < least) {
      best = axis;
      least = traffic;
    }
  }
  return best;
}

AxisOrder choose_order(const AccessPatterns& patterns, unsigned axes) {
  const unsigned first = choose_innermost(patterns, axes);
  // Where the strides are unknown, the axis next to the contiguous one is likely to come next.
  AxisOrder order =
      std::array{AxisOrder{0, 1, 2}, AxisOrder{1, 0, 2}, AxisOrder{2, 1, 0}}.at(first);
  if (axes < 3) return order;
  const auto crossings = [&](unsigned axis) {
    return llvm::count_if(patterns, [&](const AccessPattern& pattern) {
      return pattern.is_strided(first) && pattern.is_adjacent(axis);
    });
  };
  if (crossings(order[1]) != crossings(order[2])
          ? crossings(order[2]) > crossings(order[1])
          : first != 0 && widest_step(patterns, order[2]) < widest_step(patterns, order[1]))
    std::swap(order[1], order[2]);
  return order;
}

} // namespace

void interchange_loops(Kernel& kernel, AccessPatterns& patterns) {
  const contract::CompileRequest& request = *kernel.request;
  if (kernel.axes < 2 || !request.analysis.plan.watches.empty() ||
      request.specialisation.tuning.order == contract::Tuning::Order::as_written)
    return;
  const AxisOrder order = kernel.order = choose_order(patterns, kernel.axes);
  std::array<llvm::SmallVector<llvm::Use*>, 3> uses;
  for (unsigned axis = 0; axis < 3; ++axis)
    llvm::append_range(uses.at(axis),
                       llvm::make_pointer_range(kernel.index(order.at(axis))->uses()));
  for (unsigned axis = 0; axis < 3; ++axis)
    for (llvm::Use* use : uses.at(axis)) use->set(kernel.index(axis));
  for (AccessPattern& pattern : patterns) {
    const auto steps = pattern.steps;
    pattern.steps = {steps.at(order[0]), steps.at(order[1]), steps.at(order[2])};
  }
}

} // namespace weft::detail::compiler
