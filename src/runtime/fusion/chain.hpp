/// Decides which commands in a row may run as one kernel.
///
/// Two pointers of different parts *conflict* if the bytes that they touch overlap, and one writes.
/// Fusion is legal if every conflict is within one index: both pointers move by the same steps, and
/// no two indices touch the same bytes through them. The parts then keep their order at each index,
/// and indices promise none. The same holds with rows in place of indices. Any loops may share one
/// group, since a barrier then lies between them.
#pragma once

#include "runtime/fusion/part.hpp"

namespace weft::detail {

struct Chain {
  std::size_t length = 0; ///< The rest means something only from 2.
  /// Why the next part, if there is one, is not in it.
  const char* obstacle = nullptr;

  contract::Recipe recipe;
  contract::IndexBox box; ///< It holds the parts' own. With rows, these are on axis 0.
  Index rows_per_group = 0;
  /// For each use of each part.
  std::vector<contract::PointerFacts> pointers;
  std::vector<Reach> reaches; ///< A leader's takes in those of its tie.
  double shared_bytes = 0;    ///< What more than one part touches.
  std::vector<const Allocation*> dropped;
};

/// Whether each takes less time to run than to launch.
bool are_short(std::span<const Part> parts);

/// It keeps its room from chain to chain.
class ChainFinder {
public:
  explicit ChainFinder(const DeviceInfo& device) : device_(&device) {}

  /// The longest chain that starts `parts`, and is worth having. Nothing but `parts` can see what
  /// is in `dead`. The answer lasts until the next call.
  const Chain& find(std::span<const Part> parts, std::span<const Allocation* const> dead);

private:
  struct Use {
    std::size_t part;
    std::size_t number; ///< In its part's plan.
    const Reach* reach;
    std::optional<Cells> cells{};
  };
  /// Uses of different parts whose reaches overlap.
  struct Overlap {
    std::size_t earlier;
    std::size_t later;
  };

  void grow(std::size_t most);
  const char* add_uses(std::size_t part);
  const char* join(std::size_t last);
  const char* join_elements(std::size_t last);
  const char* join_rows(std::size_t last);
  const char* check_conflicts(const contract::IndexBox& box, bool by_rows);
  std::size_t length_to_seam() const;
  std::size_t connected_length() const;
  void tie_uses();
  void choose_keeping(std::size_t leader);
  bool is_dead(std::size_t leader, std::size_t last_member) const;
  void gather_facts();
  const Cells& cells_of(Use& use) const;

  const DeviceInfo* device_;
  std::span<const Part> parts_;
  std::span<const Allocation* const> dead_;
  std::vector<Use> uses_;
  std::vector<Overlap> overlaps_;
  Chain chain_;
};

} // namespace weft::detail
