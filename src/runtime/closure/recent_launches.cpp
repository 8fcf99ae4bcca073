#include "runtime/closure/recent_launches.hpp"

#include "runtime/jit/kernel.hpp"
#include "runtime/memory/allocation.hpp"

#include <bit>

namespace weft::detail {
namespace {

/// This bounds a thread's entries to about a megabyte.
constexpr std::size_t largest_closure = 1024;

/// Word by word, since a wider load would stall on words that have just been stored.
bool is_same_range(std::span<const Index> a, std::span<const Index> b) {
  for (std::size_t word = 0; word < a.size(); ++word)
    if (a[word] != b[word]) return false;
  return true;
}

} // namespace

bool RecentLaunches::Entry::matches(const LaunchRequest& request) const {
  // The same captures hold the same allocations, so those are alive by the last test.
  return kernel == request.kernel && named_device == request.device &&
         is_same_range(range, request.range) &&
         allocations_destroyed == Allocation::destroyed.load(std::memory_order_relaxed) &&
         kernel->has_same_captures(request.closure, outcome.launch.fusible.closure.data()) &&
         std::ranges::all_of(whole_allocations,
                             [](const auto& whole) { return whole.first->range == whole.second; });
}

RecentLaunches::Slot& RecentLaunches::slot_of(const LaunchRequest& request) {
  std::uint64_t hash = address_of(request.kernel);
  for (const Index word : request.range) hash += static_cast<std::uint64_t>(word);
  for (const std::uint32_t offset : request.kernel->pointer_offsets()) {
    std::uint64_t address = 0;
    std::memcpy(&address, static_cast<const std::byte*>(request.closure) + offset, sizeof address);
    hash = std::rotl(hash, 9) + address;
  }
  return slots_[hash * 0x9e37'79b9'7f4a'7c15 >> (64 - bits)];
}

const RecentLaunches::Outcome* RecentLaunches::find(const LaunchRequest& request) {
  Slot& slot = slot_of(request);
  if (slot.entry == nullptr || !slot.entry->matches(request)) return nullptr;
  slot.confidence.succeed();
  return &slot.entry->outcome;
}

void RecentLaunches::keep(const LaunchRequest& request, const ClosureReader& reader,
                          const Outcome& outcome) try {
  const Fusible& fusible = outcome.launch.fusible;
  // With no accesses, it may be on the default device, which can change.
  if (!reader.has_only_views() || reader.accesses().empty() || fusible.kernel == nullptr ||
      fusible.closure.size() > largest_closure)
    return;
  auto& [entry, confidence] = slot_of(request);
  if (confidence.skips()) return;
  confidence.fail();
  if (confidence.has_credit()) return;

  if (entry == nullptr) entry = std::make_unique<Entry>();
  entry->kernel = nullptr;
  entry->named_device = request.device;
  entry->range = request.range;
  entry->allocations_destroyed = Allocation::destroyed.load(std::memory_order_relaxed);
  entry->whole_allocations.clear();
  for (const Allocation* whole : reader.whole_allocations())
    entry->whole_allocations.emplace_back(whole, whole->range);
  entry->accesses.assign(reader.accesses().begin(), reader.accesses().end());
  Command copy = outcome.launch;
  detach(copy, entry->storage);
  entry->outcome = {outcome.device, std::get<PreparedLaunch>(copy), outcome.refinement,
                    outcome.work, entry->accesses};
  entry->kernel = request.kernel;
} catch (const std::bad_alloc&) {
  // The launch is worked out again next time.
}

} // namespace weft::detail
