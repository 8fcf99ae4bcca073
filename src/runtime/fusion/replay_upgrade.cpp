#include "runtime/fusion/replay_upgrade.hpp"

#include "runtime/jit/settings.hpp"
#include "runtime/jit/variant_table.hpp"

#include <set>

namespace weft::detail {
namespace {

/// What programmatic dependent launch saves of each kernel.
constexpr double dependent_seconds = 0.4e-6;
constexpr std::uint64_t launches_between_looks = 16;
/// Of each code.
constexpr std::size_t rounds = 3;
/// A short graph's times are this uncertain, which is more than it gains.
constexpr double noise_seconds = 4e-6;

const Variant* ask_for_dependent(const Variant& variant) {
  contract::Specialisation wanted = variant.specialisation;
  wanted.dependent_launch = true;
  Variant* upgrade =
      variant.kernel.variants_on(variant.device).add_optional(wanted, Variant::Purpose::graph, "");
  if (upgrade == nullptr) return &variant;
  if (adapts_eagerly())
    upgrade->build();
  else if (upgrade->code() == nullptr)
    upgrade->request(Urgency::optional);
  return upgrade;
}

} // namespace

Trial* ReplayUpgrade::next_trial() {
  const bool is_timing = stage_ == Stage::timing_plain || stage_ == Stage::timing_dependent;
  if (!is_timing || trials_.size() == 2 * rounds) return nullptr;
  return trials_.emplace_back(std::make_shared<Trial>()).get();
}

std::optional<ReplayUpgrade::Code> ReplayUpgrade::advance(const Code& current) {
  if (stage_ == Stage::settled) return std::nullopt;
  if (stage_ == Stage::timing_dependent) return judge();
  if (stage_ == Stage::timing_plain) {
    if (trials_.size() < rounds) return std::nullopt;
    stage_ = Stage::timing_dependent;
    return std::exchange(other_, current);
  }
  if (launches_++ % launches_between_looks != 0) return std::nullopt;
  if (stage_ == Stage::earning) {
    if (!is_earned(current)) return std::nullopt;
    stage_ = Stage::settled; // In case one cannot be had.
    for (const Variant* variant : current) other_.push_back(ask_for_dependent(*variant));
    stage_ = Stage::compiling;
  }
  if (!is_compiled(current)) return std::nullopt;
  // The differential tester wants the code, however slow.
  stage_ = adapting() == Adapting::each ? Stage::settled : Stage::timing_plain;
  return stage_ == Stage::settled ? std::optional(other_) : std::nullopt;
}

bool ReplayUpgrade::is_earned(const Code& current) const {
  double compile_seconds = 0;
  for (const Variant* variant : std::set(current.begin(), current.end()))
    compile_seconds += variant->await().compile_seconds;
  return adapts_eagerly() || dependent_seconds * static_cast<double>(launches_ * current.size()) >=
                                 cost_of_compiling(compile_seconds);
}

/// A launch whose new code is of no use keeps its own.
bool ReplayUpgrade::is_compiled(const Code& current) {
  for (std::size_t number = 0; number < other_.size(); ++number) {
    const Variant::Code* code = other_[number]->code();
    if (code == nullptr && !other_[number]->is_given_up()) return false;
    if (code == nullptr || code->reports) other_[number] = current[number];
  }
  return true;
}

std::optional<ReplayUpgrade::Code> ReplayUpgrade::judge() {
  if (trials_.size() < 2 * rounds || !Trial::seconds(trials_.back())) return std::nullopt;
  stage_ = Stage::settled;
  std::array best{HUGE_VAL, HUGE_VAL};
  for (std::size_t number = 0; const std::shared_ptr<Trial>& trial : std::exchange(trials_, {})) {
    double& least = best.at(number++ / rounds);
    least = std::min(least, Trial::seconds(trial).value_or(HUGE_VAL));
  }
  const auto [plain, dependent] = best;
  return dependent > plain + noise_seconds ? std::optional(other_) : std::nullopt;
}

} // namespace weft::detail
