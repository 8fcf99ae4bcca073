#pragma once

#include "runtime/fusion/chain_cache.hpp"
#include "runtime/fusion/kept_arrays.hpp"
#include "runtime/fusion/known_chains.hpp"
#include "runtime/fusion/predictor.hpp"
#include "runtime/fusion/replayer.hpp"

#include <bit>

namespace weft::detail {

/// A stream's latest commands, which have their tickets and their place in hazard tracking, but are
/// held in case the next can be fused with them. It belongs to whoever may submit to that stream.
///
/// A command is held only if a follower has come promptly before, and holding goes on only while it
/// pays. It pays for a part that has a follower in its chain, and for one during which a
/// temporary's last handle goes. Any other command, a wait, or the deadline releases all.
///
/// Its work has tickets, so it throws nothing. Without memory, it submits the work as it is.
class Window final : public Holder {
public:
  /// The caller holds `submission`, or drains the stream. Throws `UsageError` for a bad setting.
  static Window& of(StreamState& stream) {
    if (stream.holder == nullptr) [[unlikely]]
      stream.holder = std::make_unique<Window>(stream);
    return static_cast<Window&>(*stream.holder);
  }

  explicit Window(StreamState& stream);

  struct Work {
    Ticket ticket;
    Command& command;
    std::unique_ptr<WorkNote>& note;
    const Dependencies& dependencies; ///< They have been submitted, or soon will be.
    /// Nothing if the work was deferred. The caller then releases the window before it stops.
    std::optional<std::span<const Access>> accesses;
  };

  /// True if it will submit and publish the work. Otherwise it holds none, and the caller does
  /// that.
  bool take(const Work& work) {
    if (is_off_) return false;
    if (is_idle_) {
      const Fusible* fusible = fusible_of(work.command);
      if (fusible == nullptr || predictor_[context_after(0, *fusible)].skips()) return false;
    }
    return take_slowly(work);
  }

  void release(Cause cause) override;

private:
  /// Room for lingering beyond the longest chain.
  static constexpr std::size_t capacity = contract::most_parts + 2;

  struct Held {
    Ticket ticket = 0;
    Command command;
    std::vector<std::byte> storage;
    std::unique_ptr<WorkNote> note;
    std::uint64_t context = 0; ///< Of the window up to here.
    bool was_held = false;     ///< Its caller went on without it.
    bool has_stalled = false;  ///< And did not come back promptly.
  };

  /// One kernel may have a follower at one size, as on a multigrid's levels, and none at another.
  static std::uint64_t context_after(std::uint64_t context, const Fusible& next) {
    const std::size_t bytes = next.reaches.empty() ? 0 : next.reaches[0].range.size();
    return extend_context(context, address_of(next.kernel) + std::bit_width(bytes));
  }

  bool is_holding() const { return !parts_.empty() || !known_.path().empty(); }
  bool take_slowly(const Work& work);
  bool gather(const Work& work);
  bool follow_known(const Work& work);
  void leave_known(bool has_stalled);
  bool may_submit(const KnownChains::Fused& fused);
  const char* obstacle_to_holding(const Work& work) const;
  bool expects_follower(std::uint64_t context, bool is_first, const Fusible& fusible);
  bool append(const Work& work, std::uint64_t context);
  void end_pause(bool has_stalled);
  /// A chain that is cut short by a busy launch says nothing of the program.
  enum class Lesson : bool { none, usual };
  void submit_all(Lesson lesson);
  void submit_first_chain(Lesson lesson);
  const ChainCache::Found& find_first_chain(Lesson lesson);
  void learn(std::size_t length, Ticket last_death);
  void submit_fused(Fusion& fusion, const Fusion::Occurrence& occurrence, bool memoises);
  void send_fused(Ticket first, Ticket last, const auto& send_launch);
  void send(Ticket ticket, const Command& command, const WorkNote* note);

  StreamState& stream_;
  bool is_off_;
  bool is_idle_ = true; ///< Nothing is held or watched, and there is no replayer.
  bool is_forced_;      ///< It holds all that it can, for the differential tester.
  Predictor predictor_;
  Confidence* watched_ =
      nullptr;           ///< Of a launch that is to be held next time, if a follower comes.
  std::int64_t now_ = 0; ///< As the last pause ended.
  std::int64_t due_ = 0; ///< By when the follower of the last held or watched work is prompt.

  std::vector<std::unique_ptr<Held>> held_; ///< One for each of `parts_`, and then spares.
  std::vector<Part> parts_;
  KeptArrays kept_;
  ChainCache chains_;
  KnownChains known_; ///< While it has a path, that is what is held, and there are no parts.
  Fusion::Scratch scratch_;
  std::optional<Replayer> replayer_;
};

} // namespace weft::detail
