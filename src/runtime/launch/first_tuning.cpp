#include "runtime/launch/first_tuning.hpp"

#include "runtime/jit/autotuner.hpp"
#include "runtime/memory/allocation.hpp"

#include <bit>

namespace weft::detail {
namespace {

/// Each thread's copies should stay in its cache, and several groups' fit one multiprocessor.
constexpr std::size_t most_on_cpu = 4 << 20;
constexpr std::size_t most_on_gpu = 32 << 10;
constexpr Index least_indices = 1 << 14;
constexpr Index least_indices_for_hashing = 1 << 18;
constexpr Index least_indices_per_cell = 16;

} // namespace

void choose_tallies(const DeviceInfo& device, const contract::Plan& plan,
                    std::span<const Reach> reaches, Index indices, contract::Tuning& tuning) {
  if (device.kind == DeviceKind::software || indices < least_indices) return;
  std::size_t tallies = 0;
  std::size_t largest = 0;
  std::size_t least_cell = 8;
  const std::size_t room = device.kind == DeviceKind::cpu
                               ? most_on_cpu
                               : std::min(most_on_gpu, device.local_memory_bytes);
  for (std::size_t use = 0; use < reaches.size(); ++use) {
    const std::size_t cell = plan.uses[use].tally_cell_bytes;
    if (cell == 0) continue;
    // The host may be watching it.
    if (reaches[use].allocation != nullptr && reaches[use].allocation->memory == Memory::pinned)
      return;
    ++tallies;
    least_cell = std::min(least_cell, cell);
    if (const std::size_t bytes = reaches[use].range.size(); bytes <= room)
      largest = std::max(largest, bytes);
  }
  if (tallies == 0) return;
  int bits = std::max<int>(static_cast<int>(std::bit_width(std::max<std::size_t>(largest, 1) - 1)),
                           least_tally_bits);
  // Few classes of size make few variants.
  if (bits % 2 != 0 && tallies << (bits + 1) <= room) ++bits;
  const auto cells = static_cast<Index>((tallies << bits) / least_cell);
  const Index copies = device.kind == DeviceKind::cpu ? device.compute_units : 1;
  if (largest != 0 && tallies << bits <= room &&
      indices >= cells * std::max(least_indices_per_cell, 2 * copies)) {
    tuning.tally_bits = static_cast<std::uint8_t>(bits);
    return;
  }
  // A table's tags take as much room as its cells.
  const std::size_t table_bytes = std::bit_floor(std::min(most_on_gpu, room) / 2 / tallies);
  if (indices < least_indices_for_hashing || table_bytes < 1U << least_tally_bits) return;
  tuning.tallies = contract::Tuning::Tallies::large;
  tuning.tally_bits = static_cast<std::uint8_t>(std::countr_zero(table_bytes));
}

} // namespace weft::detail
