#include "compiler/passes/loops/arrange_loop.hpp"

#include "compiler/dump.hpp"
#include "compiler/passes/loops/interchange_loops.hpp"
#include "compiler/passes/loops/reorder_sums.hpp"
#include "compiler/passes/plan/find_tallies.hpp"

namespace weft::detail::compiler {

using namespace contract;

AccessPatterns arrange_loop(Kernel& kernel, Optimiser& optimiser, Binary& binary) {
  if (optimiser.is_plain()) return {};
  if (kernel.request->specialisation.reassociates && run<reorder_sums>(*kernel.body))
    binary.loop.remarks |= reordered_sums;
  AccessPatterns patterns = find_access_patterns(kernel, optimiser);
  run<interchange_loops>(kernel, patterns);
  binary.order = kernel.order;
  if (kernel.order != order_as_written) binary.loop.remarks |= interchanged;
  return patterns;
}

void remark_on_obstacles(const Kernel& kernel, const AccessPatterns& patterns, bool has_lanes,
                         Binary& binary) {
  std::uint16_t& remarks = binary.loop.remarks;
  const auto has = [&](unsigned any) { return (remarks & any) != 0; };
  for (const AccessPattern& pattern : patterns) {
    if (pattern.instruction->isAtomic()) {
      if (!has(private_tallies) || !pattern.instruction->hasMetadata(tally_mark))
        remarks |= atomics_in_memory;
    } else if (pattern.walks_row()) {
      if (has_lanes && !has(whole_lines | shared_rows | register_blocks))
        remarks |= pattern.writes ? uncoalesced_writes : uncoalesced_reads;
      if (!has(ordered_sum) && has_ordered_sum(*kernel.body)) remarks |= ordered_sum;
    } else if (pattern.steps[0].kind == Step::Kind::irregular ||
               pattern.loop_step.kind == Step::Kind::irregular) {
      remarks |= indirect_accesses;
    } else if (pattern.is_strided(0) && !(has(tiled) && pattern.is_transposed(1))) {
      remarks |= pattern.writes ? uncoalesced_writes : uncoalesced_reads;
    }
  }
}

} // namespace weft::detail::compiler
