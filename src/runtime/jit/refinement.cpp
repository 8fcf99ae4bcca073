#include "runtime/jit/refinement.hpp"

#include "runtime/jit/settings.hpp"
#include "runtime/jit/variant_table.hpp"
#include "support/concat.hpp"
#include "support/serial.hpp"

namespace weft::detail {
namespace {

/// The share of a kernel's time that one more variant is taken to save.
constexpr double likely_gain = 0.25;
/// Trials run slower code too, which a kernel with fewer launches would not make up for.
constexpr std::uint64_t launches_before_trials = 12;
/// Less run time than this share of a compilation's price is not worth a cache entry.
constexpr double worth_storing = 1.0 / 16;

/// A driver's queue of shorter launches is over before a compilation would be.
constexpr double paced_seconds = 100e-6;
/// From one to two times this many launches stay queued while later ones are held back.
constexpr std::uint64_t marker_spacing = 8;

bool forces_each() { return adapting() == Adapting::each; }

double price_of(const Variant::Code& code) {
  return cost_of_compiling(code.compile_seconds) / likely_gain;
}

} // namespace

Refinement::Refinement(const LaunchFacts& launch, std::vector<contract::FixedScalar> values,
                       std::uint64_t launches, bool may_tune)
    : table_(launch.table), base_(launch.base), name_(launch.call.name),
      facts_(launch.specialisation), first_(facts_), chosen_(&launch.base),
      extents_(launch.extents()), may_tune_(may_tune), is_large_(launch.work >= timed_work),
      launches_(launches) {
  first_.values.insert(first_.values.end(), values.begin(), values.end());
  candidates_ = {first_};
  if (!may_tune && first_ == launch.base.specialisation) {
    settle();
    return;
  }
  const driver::Device& device = *launch.base.device.driver;
  question_ = concat(cache::bytes_of(launch.base.kernel.hash()), serial::encode(device.target()),
                     serial::encode(first_), serial::encode(extents_), device.name(),
                     device.info().compute_units, device.code_identity());
  if (forces_each()) return;
  if (const std::optional<std::string> stored = recall({"progress", question_}))
    earlier_ = serial::decode<Progress>(*stored);
  if (!earlier_.winner.empty()) {
    candidates_ = {first_ = serial::decode<contract::Specialisation>(earlier_.winner)};
    may_tune_ = false;
  }
  every_one.add(this);
}

Choice Refinement::choose(const Occasion& launch) {
  if (Variant* variant = choose_quickly()) return {variant};
  const std::unique_lock lock(busy_, std::try_to_lock);
  if (!lock) return {chosen_};
  if (is_settled_) {
    skips_ = -1;
    return {chosen_};
  }
  is_paced_ = launch.may_time && !adapts_eagerly() &&
              (meter_.each() ? *meter_.each() >= paced_seconds : is_large_);
  Choice choice = advance(launch);
  if (is_paced_) mark(choice);
  return choice;
}

void Refinement::choose_for(PreparedLaunch& launch, bool may_time, bool may_load) {
  Choice choice = choose({extents_of(launch), may_time, may_load});
  launch.variant = choice.variant;
  launch.trial = std::move(choice.trial);
}

void Refinement::mark(Choice& choice) {
  if (markers_[1].trial != nullptr && launches_ < markers_[1].launch + marker_spacing) return;
  if (choice.trial == nullptr) choice.trial = std::make_shared<Trial>();
  markers_[0] = std::exchange(markers_[1], {choice.trial, launches_});
}

std::shared_ptr<Trial> Refinement::find_pacer(const driver::Queue& queue) {
  const std::unique_lock lock(busy_, std::try_to_lock);
  if (!lock) return nullptr;
  const auto& [trial, launch] = markers_[0];
  // The next marker would take its place.
  const bool is_due = trial != nullptr && launches_ + 1 >= launch + 2 * marker_spacing;
  return is_due && trial->is_running_on(queue) ? trial : nullptr;
}

Choice Refinement::advance(const Occasion& launch) {
  ++launches_;
  const Variant::Code* base = adapts_eagerly() ? &base_.build() : base_.code();
  if (base == nullptr) return {&base_};
  price_ = price_of(*base);
  if (!autotuner_)
    seconds_ = launch.may_time ? meter_.seconds(launches_) : meter_.guess_seconds(launches_);

  if (!has_code(0, launch)) return keep_waiting(launch);
  if (!has_listed_) list_candidates();
  if (forces_each()) {
    const std::size_t candidate = forced_++ % candidates_.size();
    has_code(candidate, launch);
    return {variants_[candidate]};
  }
  if (candidates_.size() == 1) {
    settle();
    return {chosen_};
  }

  if (!autotuner_) {
    bool are_ready = adapts_eagerly() || earlier_.launches + launches_ >= launches_before_trials;
    if (are_ready)
      for (std::size_t next = 1; next < candidates_.size() && next <= variants_.size(); ++next)
        are_ready = has_code(next, launch) && are_ready;
    if (!are_ready) return keep_waiting(launch);
    if (launch.extents != std::exchange(extents_, launch.extents)) earlier_.scores = {};
    autotuner_.emplace(candidates_.size(), earlier_.scores);
  }
  if (!launch.may_time || take_winner() || launch.extents != extents_) return {chosen_};
  std::optional<Autotuner::Entry> entry = autotuner_->next();
  if (!entry) return {chosen_};
  has_news_ = true;
  return {variants_[entry->candidate], std::move(entry->trial)};
}

/// Asks for the code if it is on disk or paid for. A candidate that cannot be had gets the launch's
/// own variant.
bool Refinement::has_code(std::size_t candidate, const Occasion& launch) {
  constexpr auto purpose = Variant::Purpose::refinement;
  if (candidate == variants_.size()) {
    const contract::Specialisation& wanted = candidates_[candidate];
    Variant* variant = !launch.may_load || std::exchange(has_looked_on_disk_, true)
                           ? nullptr
                           : table_.find_or_load(wanted, purpose, name_);
    if (variant == nullptr) {
      if (!adapts_eagerly() && earlier_.winner.empty() &&
          earlier_.seconds + seconds_ < static_cast<double>(candidate + 1) * price_)
        return false;
      variant = table_.add_optional(wanted, purpose, name_);
    }
    lacks_a_candidate_ |= variant == nullptr;
    variants_.push_back(variant != nullptr ? variant : &base_);
    has_looked_on_disk_ = false;
  }

  Variant*& variant = variants_[candidate];
  if (variant->code() == nullptr && !variant->is_given_up()) {
    if (!adapts_eagerly()) {
      variant->request(Urgency::optional);
      return false;
    }
    try {
      variant->build();
    } catch (const CompileError&) {
      // What has worked so far goes on working, unless the variants are being tested.
      if (forces_each()) throw;
    }
  }
  if (variant->code() == nullptr) {
    variant = &base_;
    lacks_a_candidate_ = true;
  }
  return true;
}

void Refinement::list_candidates() {
  has_listed_ = true;
  chosen_ = variants_[0];
  if (!may_tune_) return;
  const contract::Plan& plan = base_.kernel.plan();
  if (plan.axes != 0) {
    // Some tunings are only for large launches.
    double indices = forces_each() ? HUGE_VAL : 1;
    for (const Index extent : extents_) indices *= static_cast<double>(extent);
    for (const contract::Tuning& tuning :
         tunings_for(base_.device.driver->info(),
                     {plan, indices, variants_[0]->code()->tile, variants_[0]->code()->loop,
                      first_.tuning, first_.group_size[0] == 0}))
      if (tuning != first_.tuning) candidates_.emplace_back(first_).tuning = tuning;
  }
  // To know more can make code slower.
  if (first_ != facts_) candidates_.push_back(facts_);
}

Choice Refinement::keep_waiting(const Occasion& launch) {
  const bool is_compiling = std::ranges::any_of(
      variants_, [](const Variant* variant) { return variant->code() == nullptr; });
  Choice choice{chosen_, launch.may_time && !is_compiling ? meter_.next_trial(launches_) : nullptr};
  if (is_paced_ || (choice.trial != nullptr && meter_.wants_next_launch())) return choice;
  // Looks grow rarer, so that a kernel which never earns a variant pays next to nothing.
  const std::uint64_t skips =
      is_compiling ? std::min<std::uint64_t>(launches_ / 16, 64) : launches_ / 8;
  launches_ += skips;
  skips_ = static_cast<std::int64_t>(skips);
  return choice;
}

bool Refinement::take_winner() {
  const std::optional<std::size_t> winner = autotuner_->winner();
  if (!winner) return false;
  chosen_ = variants_[*winner];
  earlier_.winner = serial::encode(variants_[*winner]->specialisation);
  has_news_ = true;
  settle();
  // A process may end without its exit handlers. If this job does not run, those store the winner.
  static_cast<void>(run_in_background(Urgency::optional, [this] {
    const Busy busy(Busy::In::system);
    if (!is_exiting()) save();
  }));
  return true;
}

void Refinement::settle() {
  is_settled_ = true;
  is_paced_ = false;
  skips_ = -1;
}

void Refinement::save() noexcept {
  const std::unique_lock lock(busy_, std::try_to_lock);
  if (!lock || lacks_a_candidate_) return;
  try {
    if (!is_settled_ && autotuner_) take_winner();
    if (!is_settled_ && !autotuner_) seconds_ = meter_.seconds(launches_);
    if (std::exchange(has_news_, false) || (!is_settled_ && seconds_ > worth_storing * price_))
      remember({"progress", question_},
               serial::encode(Progress{earlier_.seconds + seconds_, earlier_.launches + launches_,
                                       autotuner_ ? autotuner_->scores() : earlier_.scores,
                                       earlier_.winner}));
  } catch (const std::exception&) {
    // A lost device has no times.
  }
}

void Refinement::save_all() noexcept {
  for (Refinement* refinement : every_one) refinement->save();
}

} // namespace weft::detail
