#pragma once

#include "runtime/fusion/chain.hpp"
#include "runtime/jit/variant_table.hpp"

namespace weft::detail {

class DeviceState;

/// Whether a `FusionPause` exists.
bool is_fusion_paused();

/// The fused code for chains that have the same kernels, facts and recipe, and about one size. Any
/// thread may use it, and it is never destroyed.
///
/// It is built in the background, once the time that it would have saved pays for that. It is then
/// timed against its parts, on the program's own launches, and given up if it is slower.
class Fusion {
public:
  /// Room that is kept between calls.
  struct Scratch {
    std::vector<std::uintptr_t> key;
    std::vector<std::byte> closure;
    std::vector<std::byte> arguments;
  };
  /// The first `chain.length` of `parts`.
  struct Occurrence {
    const Chain& chain;
    std::span<const Part> parts;
    DeviceState& device;
    bool is_in_graph = false;
  };

  /// Null if it is new, and the process has too many.
  static Fusion* of(const Occurrence& occurrence, Scratch& scratch);

  Fusion(const Occurrence& occurrence, std::vector<std::uintptr_t> key);

  /// Counts one more occurrence that ran apart.
  void earn();
  /// Has it built, earned or not.
  void request();

  bool is_given_up();
  /// Null until it has code that can stand for its parts.
  const Variant* variant() const {
    const Variant* found = variant_.load(std::memory_order_acquire);
    return found != nullptr && found->code() != nullptr && !found->code()->reports ? found
                                                                                   : nullptr;
  }

  /// How to run the next occurrence, for one that has code.
  struct Turn {
    bool is_fused = true;
    std::shared_ptr<Trial> trial{}; ///< If there is one, it times the occurrence.
  };
  Turn next_turn();

  /// Whether all its turns from now on are fused, and not timed.
  bool is_kept() const;

  /// For one that has code. The launch points into `scratch`.
  PreparedLaunch prepare(const Occurrence& occurrence, Scratch& scratch);
  /// What has better code for a launch that has just been prepared. Null until it is hot.
  Refinement* refinement_for(const PreparedLaunch& launch, const Scratch& scratch);

  /// The parts, for messages.
  const std::string& title() const { return title_; }
  void log_use();

private:
  void build() noexcept;
  Kernel& compose_kernel() const;
  void keep_facts_of(const Kernel& fused);
  void give_up(std::string_view why);

  // These do not change, but for the facts, which are final once there is a variant.
  std::vector<std::uintptr_t> key_;
  NamedDevice device_;
  std::vector<const Kernel*> kernels_;
  contract::Recipe recipe_;
  contract::Hash hash_;
  contract::Specialisation facts_;
  std::string name_;
  std::string title_;
  std::string question_; ///< Under which the cache says that it has been built before.
  double saving_;
  double price_;

  std::atomic<double> earned_{0};
  std::atomic<unsigned> occurrences_{0};
  std::atomic<unsigned> requested_{0}; ///< A generation of the background.
  std::atomic<Variant*> variant_{nullptr};
  VariantTable* table_ = nullptr;
  std::atomic<bool> is_given_up_{false};
  std::atomic<bool> is_kept_{false};
  std::atomic<bool> is_logged_{false};
  TryLock busy_; ///< Guards `autotuner_`.
  Autotuner autotuner_{2, {}};
  Adaptation adaptation_;
};

} // namespace weft::detail
