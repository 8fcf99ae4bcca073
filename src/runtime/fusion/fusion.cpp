#include "runtime/fusion/fusion.hpp"

#include "runtime/closure/closure_reader.hpp"
#include "runtime/device/device_state.hpp"
#include "runtime/fusion/log.hpp"
#include "runtime/jit/compiler_library.hpp"
#include "runtime/jit/settings.hpp"
#include "support/concat.hpp"
#include "support/serial.hpp"

#include <weft/detail/fusion_pause.hpp>

#include <cmath>
#include <cstring>

namespace weft::detail {
namespace {

using contract::Keeping;
using contract::Schedule;

/// In one process: those that are counted, and those that are compiled.
constexpr int most_known = 4096;
constexpr int most_built = 256;
/// A chain that comes fewer times is not looked for in the cache.
constexpr unsigned least_occurrences = 2;

constinit std::array<GrowingList<Fusion>, 512> known_fusions;
constinit std::atomic<int> known_count{0};
constinit std::atomic<int> built_count{0};
constinit std::atomic<int> pauses{0};

/// The grid or the box of the fused launch.
struct FusedRange {
  contract::LaunchHeader header{};
  std::optional<driver::GroupShape> group;

  explicit FusedRange(const Fusion::Occurrence& occurrence) {
    const Chain& chain = occurrence.chain;
    contract::IndexBox box = chain.box;
    if (chain.recipe.schedule == Schedule::visits) {
      const PreparedLaunch& reduction = *occurrence.parts[chain.length - 1].launch;
      std::memcpy(static_cast<void*>(&box), reduction.arguments.data(), sizeof box);
      group = reduction.group;
    } else if (chain.recipe.schedule == Schedule::rows_in_groups) {
      box = {.end = {(box.extent(0) - 1) / chain.rows_per_group + 1, 1, 1}};
      group = {.size = {contract::row_group_size, 1, 1}};
    } else if (chain.recipe.schedule == Schedule::one_group) {
      box = {};
      group = {.size = {contract::lone_group_size, 1, 1}};
    }
    std::ranges::copy(box.begin, header.begin);
    std::ranges::copy(box.end, header.end);
  }

  Extents3 extents() const { return extents_of(header, group); }
};

double indices_in(std::span<const Part> parts) {
  double most = 0;
  for (const Part& part : parts) most = std::max(most, count_of(part.box));
  return most;
}

bool launches_dependently(const Fusion::Occurrence& occurrence) {
  if (!occurrence.is_in_graph ||
      !occurrence.device.driver().target().has(contract::dependent_launches))
    return false;
  const Extents3 extents = FusedRange(occurrence).extents();
  return std::ranges::all_of(occurrence.parts.first(occurrence.chain.length),
                             [&](const Part& part) { return is_short(part.plan(), extents); });
}

void write_key(const Fusion::Occurrence& occurrence, std::vector<std::uintptr_t>& key) {
  const Chain& chain = occurrence.chain;
  const std::span parts = occurrence.parts.first(chain.length);
  // What wins in a cache may lose outside it. Each class has eight times the indices of the last.
  const auto size_class = static_cast<std::uintptr_t>(std::ilogb(indices_in(parts)) / 3);
  key.resize(2 + 2 * parts.size() + chain.pointers.size());
  auto word = key.begin();
  *word++ = address_of(&occurrence.device);
  *word++ = size_class << 24 | std::uintptr_t{launches_dependently(occurrence)} << 16 |
            std::uintptr_t{chain.recipe.guarded} << 8 |
            static_cast<std::uintptr_t>(chain.recipe.schedule);
  for (const Part& part : parts) {
    *word++ = address_of(part.source->kernel);
    *word++ = address_of(part.source->facts);
  }
  for (std::size_t use = 0; use < chain.pointers.size(); ++use)
    *word++ = std::uintptr_t{chain.pointers[use].alias_class} << 16 |
              std::uintptr_t{chain.recipe.ties[use].leader} << 8 |
              static_cast<std::uintptr_t>(chain.recipe.ties[use].keeping);
}

/// With facts for every use of every part.
contract::Specialisation facts_of(const Fusion::Occurrence& occurrence) {
  const Chain& chain = occurrence.chain;
  const std::span parts = occurrence.parts.first(chain.length);
  const contract::Specialisation& last = *parts.back().source->facts;
  contract::Specialisation facts{.pointers = chain.pointers,
                                 .narrow = true,
                                 .dependent_launch = launches_dependently(occurrence)};
  for (std::uint32_t end = sizeof(contract::FusedHeader); const Part& part : parts) {
    const contract::Description& description = part.source->kernel->description();
    const std::uint32_t offset = contract::place_part(end, description);
    end = offset + description.closure_size;
    facts.narrow = facts.narrow && part.source->facts->narrow;
    for (contract::FixedScalar value : part.source->facts->values) {
      value.offset += offset;
      facts.values.push_back(value);
    }
    if (chain.recipe.schedule == Schedule::elements && part.plan().axes > 1 &&
        part.launch != nullptr)
      facts.tuning = part.source->facts->tuning;
  }
  if (chain.recipe.schedule == Schedule::visits) {
    facts.group_size = last.group_size;
    facts.resident_groups = last.resident_groups;
  } else if (chain.recipe.schedule == Schedule::one_group) {
    facts.group_size = {contract::lone_group_size, 1, 1};
  } else if (chain.recipe.schedule == Schedule::rows_in_groups) {
    facts.group_size = {contract::row_group_size, 1, 1};
    // This holds of the whole class of sizes.
    facts.narrow =
        facts.narrow && 8 * indices_in(parts) * contract::row_group_size < contract::narrow_limit;
  }
  return facts;
}

/// A guess at the seconds that one occurrence would save.
double saving_of(const Chain& chain, const DeviceInfo& device) {
  const double launch_seconds = device.kind == DeviceKind::cpu ? 0.5e-6 : 2e-6;
  constexpr double bytes_per_second_and_unit = 1e10;
  return static_cast<double>(chain.length - 1) * launch_seconds +
         chain.shared_bytes / bytes_per_second_and_unit / device.compute_units;
}

double price_of(std::span<const Part> parts) {
  constexpr double transfer_seconds = 0.01;
  double seconds = 0;
  for (const Part& part : parts)
    seconds +=
        part.launch != nullptr ? part.launch->variant->await().compile_seconds : transfer_seconds;
  return cost_of_compiling(seconds);
}

} // namespace

FusionPause::FusionPause() { ++pauses; }
FusionPause::~FusionPause() { --pauses; }
bool is_fusion_paused() { return pauses.load(std::memory_order_relaxed) != 0; }

Fusion* Fusion::of(const Occurrence& occurrence, Scratch& scratch) {
  write_key(occurrence, scratch.key);
  std::uint64_t hash = 0;
  for (const std::uintptr_t word : scratch.key) hash = std::rotl(hash, 7) + word;
  GrowingList<Fusion>& bucket = known_fusions.at(hash * 0x9e37'79b9'7f4a'7c15 >> 55);
  for (Fusion& known : bucket)
    if (known.key_ == scratch.key) return &known;
  if (known_count >= most_known) return nullptr;
  ++known_count;
  // If two threads each add one, the later is found from then on.
  return &bucket.add(occurrence, scratch.key);
}

Fusion::Fusion(const Occurrence& occurrence, std::vector<std::uintptr_t> key)
    : key_(std::move(key)), device_{&occurrence.device.driver(), occurrence.device.id()},
      recipe_(occurrence.chain.recipe), facts_(facts_of(occurrence)),
      saving_(saving_of(occurrence.chain, occurrence.device.info())),
      price_(price_of(occurrence.parts.first(occurrence.chain.length))) {
  std::string identity = serial::encode(recipe_);
  for (const Part& part : occurrence.parts.first(occurrence.chain.length)) {
    kernels_.push_back(part.source->kernel);
    identity += cache::bytes_of(part.source->kernel->hash());
    name_ += concat(name_.empty() ? "" : " + ", part.name());
    title_ += concat(title_.empty() ? "" : " + ", part.title());
  }
  hash_ = cache::key_of({"fused", identity});
  question_ = concat(cache::bytes_of(hash_), serial::encode(device_.driver->target()),
                     serial::encode(facts_));
}

void Fusion::earn() {
  if (requested_.load(std::memory_order_relaxed) == background_generation()) return;
  // Threads may lose each other's counts, which only delays it.
  const unsigned count = occurrences_.load(std::memory_order_relaxed) + 1;
  const double earned = earned_.load(std::memory_order_relaxed) + saving_;
  occurrences_.store(count, std::memory_order_relaxed);
  earned_.store(earned, std::memory_order_relaxed);
  if (adapting() == Adapting::each ||
      (count >= least_occurrences && (adapts_eagerly() || earned >= price_)) ||
      (count == least_occurrences && recall({"built", question_})))
    request();
}

void Fusion::request() {
  const unsigned earlier = requested_.exchange(background_generation());
  if (earlier == background_generation()) return;
  // The differential tester builds any number.
  if (earlier == 0 && ++built_count > most_built && adapting() != Adapting::each)
    give_up("the process has fused as many chains as it may");
  else if (adapts_eagerly())
    build();
  else if (!run_in_background(Urgency::optional, [this] { build(); }))
    is_given_up_ = true;
}

void Fusion::build() noexcept {
  try {
    require_optional_room();
    Variant* variant = variant_;
    if (variant == nullptr) {
      Kernel& kernel = compose_kernel();
      if (!kernel.analysis().refusal.empty())
        kernel.refuse(name_, device_.id, kernel.analysis().refusal);
      keep_facts_of(kernel);
      table_ = &kernel.variants_on(device_);
      variant = table_->add_optional(facts_, Variant::Purpose::fusion, name_);
      if (variant == nullptr) return give_up("they have had too many layouts");
      variant_ = variant;
    }
    if (adapts_eagerly())
      variant->build();
    else
      variant->request(Urgency::optional);
    unless_exiting([&] { remember({"built", question_}, "1"); });
  } catch (const std::exception& error) {
    give_up(concat("their code could not be built: ", error.what()));
  }
}

Kernel& Fusion::compose_kernel() const {
  const std::initializer_list<std::string_view> question{"analysis", cache::bytes_of(hash_)};
  std::optional<std::string> stored;
  unless_exiting([&] {
    if (!dumps()) stored = recall(question);
    if (!stored) require_compiler();
  });
  Kernel& kernel = Kernel::made_by(hash_, [&] {
    if (stored) return serial::decode<contract::Analysis>(*stored);
    contract::CompositionRequest request{.recipe = recipe_,
                                         .dump_folder = new_dump_folder(hash_, name_, "analysis")};
    for (const Kernel* part : kernels_) request.parts.push_back(part->analysis());
    return compose(request);
  });
  if (!stored && kernel.analysis().refusal.empty())
    unless_exiting([&] { remember(question, serial::encode(kernel.analysis())); });
  return kernel;
}

/// The fused kernel has only the leaders' uses, and only those that still reach memory.
void Fusion::keep_facts_of(const Kernel& fused) {
  std::map<std::uint32_t, std::size_t> use_of_pointer;
  for (std::uint32_t pointers = 0; const Kernel* part : kernels_) {
    for (const contract::PointerUse& use : part->plan().uses)
      use_of_pointer.emplace(pointers + use.pointer, use_of_pointer.size());
    pointers += part->description().pointers.size();
  }
  std::vector<contract::PointerFacts> kept;
  for (const contract::PointerUse& use : fused.plan().uses) {
    const auto found = use_of_pointer.find(use.pointer);
    if (found == use_of_pointer.end() || recipe_.ties[found->second].leader != found->second ||
        recipe_.ties[found->second].keeping == Keeping::dropped ||
        (recipe_.ties[found->second].keeping == Keeping::forwarded && use.read))
      throw CompileError("it follows a pointer in a way that its parts do not");
    kept.push_back(facts_.pointers[found->second]);
  }
  facts_.pointers = std::move(kept);
}

void Fusion::give_up(std::string_view why) {
  is_given_up_ = true;
  log_fusion([&] { return concat("did not fuse ", title_, ": ", why); });
}

bool Fusion::is_given_up() {
  const Variant* variant = variant_.load(std::memory_order_acquire);
  if (!is_given_up_ && variant != nullptr &&
      (variant->code() != nullptr ? variant->code()->reports : variant->is_given_up()))
    give_up("the device did not take their code");
  return is_given_up_;
}

bool Fusion::is_kept() const {
  return is_kept_.load(std::memory_order_relaxed) || adapting() == Adapting::each;
}

Fusion::Turn Fusion::next_turn() {
  if (is_kept()) return {};
  const std::unique_lock lock(busy_, std::try_to_lock);
  if (!lock) return {};
  if (std::optional<Autotuner::Entry> entry = autotuner_.next())
    return {entry->candidate == 0, std::move(entry->trial)};
  const std::optional<std::size_t> winner = autotuner_.winner();
  if (winner == 1) {
    const std::vector<double>& seconds = autotuner_.scores().best_seconds;
    give_up(concat("it took ", std::lround(std::min(1e6 * seconds[0], 1e15)), " us, and its parts ",
                   std::lround(1e6 * seconds[1])));
  }
  is_kept_ = winner == 0;
  return {winner != 1};
}

void Fusion::log_use() {
  if (is_logged_.load(std::memory_order_relaxed)) return;
  is_logged_ = true;
  std::size_t dropped = 0;
  for (std::size_t use = 0; const contract::Tie& tie : recipe_.ties)
    dropped += tie.leader == use++ && tie.keeping == Keeping::dropped ? 1 : 0;
  log_fusion([&] {
    return concat("fused ", title_, " on ", device_.id,
                  recipe_.schedule >= Schedule::rows_in_loop ? ", by rows" : "",
                  recipe_.schedule == Schedule::one_group ? ", in one group" : "",
                  recipe_.guarded != 0 ? ", under a guard" : "",
                  dropped == 0
                      ? ""
                      : concat(", without storing ", dropped, dropped == 1 ? " array" : " arrays"));
  });
}

PreparedLaunch Fusion::prepare(const Occurrence& occurrence, Scratch& scratch) {
  Variant& base = *variant_.load(std::memory_order_acquire);
  const contract::Plan& plan = base.kernel.plan();
  const FusedRange range(occurrence);

  if (scratch.closure.size() < plan.own_size) scratch.closure.resize(plan.own_size);
  std::byte* closure = scratch.closure.data();
  std::memcpy(closure + offsetof(contract::FusedHeader, rows_per_group),
              &occurrence.chain.rows_per_group, sizeof(Index));
  std::byte* box = closure + offsetof(contract::FusedHeader, boxes);
  std::uint32_t end = sizeof(contract::FusedHeader);
  for (const Part& part : occurrence.parts.first(occurrence.chain.length)) {
    std::memcpy(box, &part.box, sizeof part.box);
    box += sizeof part.box;
    end = contract::place_part(end, part.source->kernel->description());
    std::ranges::copy(part.source->closure, closure + end);
    end += part.source->closure.size();
  }
  if (scratch.arguments.size() < plan.argument_size) scratch.arguments.resize(plan.argument_size);
  std::memcpy(scratch.arguments.data(), &range.header, sizeof range.header);
  gather(plan, closure, scratch.arguments.data());

  return {&base, name_, std::span(scratch.arguments).first(plan.argument_size), range.group};
}

Refinement* Fusion::refinement_for(const PreparedLaunch& launch, const Scratch& scratch) {
  Variant& base = *variant_.load(std::memory_order_acquire);
  contract::LaunchHeader header;
  std::memcpy(&header, launch.arguments.data(), sizeof header);
  const Extents3 extents = extents_of(launch);
  const KernelCall call{nullptr, scratch.closure.data(), name_};
  return adaptation_.refinement_for(
      {*table_, facts_, base, call, header, launch.group,
       work_of(base.kernel.plan(), extents[0] * extents[1] * extents[2])});
}

} // namespace weft::detail
