/// Finds which dimensions of a long box follow memory, from the footprints of a probe.
#include "runtime/jit/settings.hpp"
#include "runtime/stream/thread_state.hpp"

#include <weft/detail/fold_dimensions.hpp>

#include <numeric>

namespace weft::detail {
namespace {

/// The bytes that one pointer moves by along each dimension, without their signs.
struct Walk {
  std::array<std::uint64_t, max_rank> steps{};
  bool is_written = false;

  /// The one that matters most is written, and moves in every dimension.
  auto weight() const { return std::pair(max_rank - std::ranges::count(steps, 0), is_written); }
};

std::vector<Walk> walks_of(const ExtendedCall& probe, std::span<const Index> extents) {
  const auto* first = static_cast<const std::byte*>(probe.call.closure);
  std::vector closure(first, first + probe.kernel().description().closure_size);
  std::vector<Walk> walks;
  for (const contract::PointerUse& use : probe.kernel().plan().uses) {
    if (!use.footprint.is_known) continue;
    Walk& walk = walks.emplace_back(Walk{.is_written = use.written});
    for (std::size_t dim = 0; dim < extents.size(); ++dim) {
      Direction direction{};
      direction[dim] = extents[dim] > 1 ? 1 : 0;
      std::memcpy(closure.data(), direction.data(), sizeof direction);
      const std::uint64_t step = sum_of(use.footprint.steps[0], closure);
      walk.steps.at(dim) = std::min(step, -step);
    }
  }
  return walks;
}

} // namespace

DimensionOrder order_dimensions(const KernelCall& probe, int rank, const Index* extents) {
  DimensionOrder order;
  std::iota(order.begin(), order.end(), 0);
  if (!optimises()) return order;
  const std::vector<Walk> walks =
      walks_of(this_thread().host_copies.extend(probe), {extents, static_cast<std::size_t>(rank)});
  if (walks.empty()) return order;

  const auto last = order.begin() + rank;
  // A step of 0 wraps, and so goes outermost.
  const auto spacing_in = [](const Walk& walk) {
    return [&walk](int dim) { return std::pair(walk.steps.at(dim) - 1, -dim); };
  };
  const Walk& leader = *std::ranges::max_element(walks, {}, &Walk::weight);
  std::ranges::sort(order.begin(), last, std::greater<>{}, spacing_in(leader));
  // The compiler can tile a transpose only between the last two.
  constexpr std::uint64_t line_bytes = 64;
  for (const Walk& walk : walks) {
    const auto nearest = std::ranges::min_element(order.begin(), last, {}, spacing_in(walk));
    if (walk.steps.at(last[-1]) < line_bytes || walk.steps.at(*nearest) >= line_bytes) continue;
    std::rotate(nearest, nearest + 1, last - 1);
    break;
  }
  return order;
}

} // namespace weft::detail
