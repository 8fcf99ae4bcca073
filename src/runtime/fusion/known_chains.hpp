#pragma once

#include "runtime/fusion/chain.hpp"

namespace weft::detail {

/// Memoises a window's chains, in a trie of their parts. Commands with the same captures, ranges
/// and reaches as a chain's may be fused as it was, into the very same launch. So they need be
/// neither copied nor looked at, and the trie knows where the chain ends.
///
/// A chain is forgotten after some uses, so that the window sees how the program behaves by then.
class KnownChains {
public:
  /// What stands for a chain.
  struct Fused {
    PreparedLaunch launch;
    Refinement* refinement;
    std::vector<const Allocation*> dropped; ///< The launch is right only if these are dead.
  };
  /// One part, after the parts that lead to it.
  struct Step {
    std::uint64_t serial = 0;   ///< No other step has had it. 0 if it is incomplete.
    std::uint64_t previous = 0; ///< A serial, or 0 for a first part.
    Command command;
    /// When it was learnt. A later allocation may have a dead one's addresses, but another buffer.
    std::uint64_t allocations_destroyed = 0;
    std::vector<std::byte> storage;
    bool has_follower = false;
    std::optional<Fused> fused; ///< If a chain ends here.
    std::vector<std::byte> fused_storage;
    // Of a first part.
    int uses_left = 0;
    bool drops_arrays = false; ///< Some chain that starts here does.
  };
  struct Followed {
    Ticket ticket;
    Step* step;
  };

  KnownChains() { path_.reserve(contract::most_parts); }

  /// Adds `command` to the path, if a chain starts so or goes on so.
  bool follow(Ticket ticket, Command& command);
  std::span<const Followed> path() const { return path_; }
  /// Empties the path.
  void leave(bool was_fused);

  /// The path is empty. Without memory, it learns nothing.
  void learn(std::span<Command* const> parts, const PreparedLaunch& fused, Refinement& refinement,
             std::span<const Allocation* const> dropped);

private:
  std::unique_ptr<Step>& place_of(std::uint64_t previous, const Fusible& next);
  Step& add(std::uint64_t previous, Command& command);

  static constexpr int bits = 10;
  /// A step that takes another's place cuts off those that followed it.
  std::array<std::unique_ptr<Step>, 1 << bits> steps_;
  std::uint64_t last_serial_ = 0;
  std::vector<Followed> path_;
};

} // namespace weft::detail
