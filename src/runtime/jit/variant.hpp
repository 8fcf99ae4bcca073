#pragma once

#include "runtime/jit/kernel.hpp"

namespace weft::detail {

/// A kernel on one device, for one specialisation. It starts with no code, which any thread may ask
/// for. It is never destroyed.
///
/// To build it takes two steps. *Compiling* stays within Weft, and happens once. *Installing* calls
/// the driver and the loader, and several threads may race to do it.
class Variant {
public:
  /// Why it exists.
  enum class Purpose : std::uint8_t { launch, refinement, graph, fusion };

  struct Code {
    std::unique_ptr<driver::Kernel> kernel;
    // These are as in `contract::Binary`.
    std::uint64_t local_bytes;
    bool reports;
    std::array<std::uint32_t, 3> tile;
    std::uint32_t closure_at;
    contract::LoopReport loop;

    bool is_precompiled;
    double compile_seconds;
  };

  /// `name` is that of the launch that asked for it.
  Variant(Kernel& source, const NamedDevice& home, contract::Specialisation facts, Purpose reason,
          std::string_view name)
      : kernel(source), device(home), specialisation(std::move(facts)), purpose(reason),
        name_(name) {}

  Kernel& kernel;
  const NamedDevice device;
  const contract::Specialisation specialisation;
  const Purpose purpose;

  /// Null until it is built.
  const Code* code() const { return code_.load(std::memory_order_acquire); }
  /// Whether a build has thrown.
  bool has_failed() const { return has_failed_.load(std::memory_order_acquire); }
  /// Whether it is pointless to go on expecting its code.
  bool is_given_up() const { return has_failed() || is_dropped_; }
  /// Whether this process's background has been asked for it.
  bool is_requested(Urgency urgency) const {
    return requested_.at(static_cast<std::size_t>(urgency)) == background_generation();
  }

  /// Takes the code from a precompiled folder or the cache, if it is there and the driver accepts
  /// it. After a miss it looks no more.
  bool load_stored();
  /// Builds it on the calling thread. Throws `CompileError` if the device's target refuses it.
  const Code& build();
  /// Has the background build it. False if it cannot, and optional work is then given up.
  bool request(Urgency urgency);
  /// For one that has code, or has been requested as needed. Throws what its build threw.
  const Code& await() const {
    const Code* ready = code();
    return ready != nullptr ? *ready : sleep_until_built();
  }

  /// A quick upper bound on `Code::local_bytes`, for a device that takes every kernel. Nothing if
  /// the compiler gives none.
  std::optional<std::uint64_t> most_local_bytes();

  /// Whether any needed variant is still being built.
  static bool is_any_awaited();
  /// Installs on the calling thread what the background seems unable to. That happens while the
  /// caller is in a library's constructor or destructor, and so holds the loader's lock.
  static void install_overdue();

private:
  contract::Specialisation for_tools() const;
  const FoundCode& compile();
  void install(FoundCode compiled);
  void load(const FoundCode& found);
  void log(const FoundCode& found);
  void build_needed() noexcept;
  void build_optional() noexcept;
  template <class Step> void attempt(const Step& step) noexcept;
  const Code& sleep_until_built() const;

  std::string name_;
  GrowingList<Code> loaded_;
  std::atomic<const Code*> code_{nullptr};
  std::atomic<bool> has_failed_{false};
  std::atomic<bool> is_dropped_{false}; ///< As optional work.
  std::atomic<bool> is_not_stored_{false};
  std::array<std::atomic<unsigned>, 2> requested_{}; ///< A generation for each urgency.
  /// When the background should have finished its step of installing, on the steady clock.
  std::atomic<std::int64_t> due_{INT64_MAX};
  std::exception_ptr failure_; ///< Guarded by `jit_mutex`.
  Once<std::optional<std::uint64_t>> most_local_bytes_;
};

} // namespace weft::detail
