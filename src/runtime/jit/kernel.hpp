#pragma once

#include "runtime/jit/code_store.hpp"
#include "runtime/jit/once.hpp"
#include "support/growing_list.hpp"

#include <weft/detail/kernel.hpp>

#include <cstring>
#include <map>

namespace weft::detail {

class VariantTable;

/// A driver's device, and what the program calls it. Both last for ever.
struct NamedDevice {
  driver::Device* driver;
  std::string_view id;
};

/// A run of a closure's bytes.
struct ClosurePart {
  std::uint32_t begin;
  std::uint32_t end;
};

/// An analysed kernel. It holds nothing of the program that it came from, which may be unloaded,
/// and it is never destroyed.
///
/// Each function's `name` is the one that the launch gave, and may be empty.
class Kernel {
public:
  /// Analyses it if `hash` is new. Throws `CompileError` for a kernel that no device can run,
  /// unless its analysis has questions.
  static Kernel& of(const contract::Hash& hash, const contract::AnalysisRequest& request,
                    std::string_view name);
  /// Likewise, but it leaves a refusal in the analysis. `make` is called if `hash` is new.
  static Kernel& made_by(const contract::Hash& hash,
                         const std::function<contract::Analysis()>& make);

  Kernel(const contract::Hash& hash, contract::Analysis analysis, double analysis_seconds);

  const contract::Hash& hash() const { return hash_; }
  const contract::Description& description() const { return analysis_.description; }
  const contract::Analysis& analysis() const { return analysis_; }
  const contract::Plan& plan() const { return analysis_.plan; }

  /// The places in the closure that the uses' footprints depend on.
  std::span<const contract::Factor> footprint_words() const { return footprint_words_; }

  /// Where the closure has each use's pointer.
  std::span<const std::uint32_t> pointer_offsets() const { return pointer_offsets_; }

  /// Whether two closures are alike in all that a launch or fusion reads. Padding is left out.
  bool has_same_captures(const void* closure, const void* other) const {
    return std::ranges::all_of(read_parts_, [&](const ClosurePart& part) {
      return std::memcmp(static_cast<const std::byte*>(closure) + part.begin,
                         static_cast<const std::byte*>(other) + part.begin,
                         part.end - part.begin) == 0;
    });
  }

  /// For messages: `kernel "relax" (solver.cpp:41)`.
  std::string title(std::string_view name) const;
  /// Throws `CompileError`. `refusal` is the compiler's.
  [[noreturn]] void refuse(std::string_view name, std::string_view device,
                           std::string_view refusal) const;

  VariantTable& variants_on(const NamedDevice& device);

  /// Devices of one kind share it.
  struct Compilation {
    Once<FoundCode> result;
    std::atomic_flag is_logged;
  };
  Compilation& compilation(const contract::TargetSpec& target,
                           const contract::Specialisation& specialisation);
  /// The time of the analysis, for the first line of the log. After that, 0.
  double take_unlogged_seconds() { return unlogged_seconds_.exchange(0); }

  /// It is one of the runtime's own, which move bytes and never look at them.
  std::atomic<bool> only_copies{false};

private:
  contract::Hash hash_;
  contract::Analysis analysis_;
  std::vector<contract::Factor> footprint_words_;
  std::vector<ClosurePart> read_parts_;
  std::vector<std::uint32_t> pointer_offsets_;
  std::atomic<double> unlogged_seconds_;
  GrowingList<VariantTable*> tables_;
  std::map<std::string, Compilation> compilations_; ///< Guarded by `jit_mutex`.
};

} // namespace weft::detail
