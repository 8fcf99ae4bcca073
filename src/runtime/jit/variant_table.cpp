#include "runtime/jit/variant_table.hpp"

#include "profiler/other_tools.hpp"
#include "runtime/jit/claims.hpp"
#include "runtime/jit/settings.hpp"

namespace weft::detail {
namespace {

using contract::Specialisation;
using Purpose = Variant::Purpose;

/// After this many with the same demands, the next variant claims nothing, and so is the last.
constexpr std::size_t most_for_layouts = 8;
constexpr std::size_t most_with_constants = 64;
/// For refinements, which is enough to tune for four sizes, and again for graphs and for fusion.
constexpr std::size_t most_optional = 40;
/// Further layouts are served, but not remembered or refined.
constexpr std::size_t most_layouts = 256;

template <class Test>
std::size_t count_variants(const GrowingList<Variant>& all, const Test& test) {
  std::size_t count = 0;
  for (const Variant& variant : all) count += test(variant) ? 1 : 0;
  return count;
}

} // namespace

VariantTable::Selection VariantTable::select_slowly(Specialisation& facts, bool is_large,
                                                    std::string_view name) {
  if (Layout* known = find_layout(facts, is_large))
    return {known->variant, &known->adaptation, &known->facts};

  if (!facts.values.empty() && find(facts) == nullptr &&
      count_variants(variants_, [](const Variant& known) {
        return known.purpose == Purpose::launch && !known.specialisation.values.empty();
      }) >= most_with_constants) {
    facts.values.clear();
    return select_slowly(facts, is_large, name);
  }

  Variant& variant = variant_for(facts, is_large, name);
  if (layout_count_ >= most_layouts) return {variant, nullptr, nullptr};
  const std::lock_guard lock(jit_mutex);
  Layout* layout = find_layout(facts, is_large);
  if (layout == nullptr) {
    layout = &layouts_.add(facts, is_large, variant);
    ++layout_count_;
  }
  return {layout->variant, &layout->adaptation, &layout->facts};
}

VariantTable::Layout* VariantTable::find_layout(const Specialisation& facts, bool is_large) {
  for (Layout& layout : layouts_)
    if (layout.fits(facts, is_large)) {
      latest_.store(&layout, std::memory_order_release);
      return &layout;
    }
  return nullptr;
}

Variant& VariantTable::variant_for(const Specialisation& facts, bool is_large,
                                   std::string_view name) {
  Variant* exact = find(facts);
  if (exact != nullptr && (exact->purpose == Purpose::launch || exact->code() != nullptr))
    return *exact;

  Variant* best = nullptr;
  std::size_t rivals = 0;
  bool has_twin = false;
  const auto merit = [&](const Variant& variant) {
    return std::pair(is_nearly(variant.specialisation, facts),
                     count_claims(variant.specialisation));
  };
  for (Variant& known : variants_) {
    if (known.purpose != Purpose::launch || !has_same_demands(known.specialisation, facts))
      continue;
    ++rivals;
    has_twin = has_twin || is_nearly(known.specialisation, facts);
    if (holds_of(known.specialisation, facts) && (best == nullptr || merit(known) > merit(*best)))
      best = &known;
  }
  if (rivals == 0) return add(facts, Purpose::launch, name);
  if (exact == nullptr && layout_count_ < most_layouts)
    if (Variant* stored = find_or_load(facts, Purpose::launch, name)) return *stored;

  // Nothing would come later to make up for code that knows less.
  if (!may_adapt() && rivals < most_for_layouts) return add(facts, Purpose::launch, name);
  const bool is_worth_its_own = is_large && rivals < most_for_layouts;
  if (best != nullptr && (!is_worth_its_own || is_nearly(best->specialisation, facts)))
    return *best;
  // What has changed once is likely to change again.
  Specialisation claims = facts;
  if (has_twin && rivals < most_for_layouts)
    drop_alignment(claims);
  else if (!is_worth_its_own)
    drop_claims(claims);
  return add(claims, Purpose::launch, name);
}

Variant* VariantTable::find(const Specialisation& specialisation) const {
  for (Variant& known : variants_)
    if (known.specialisation == specialisation) return &known;
  return nullptr;
}

Variant& VariantTable::add(const Specialisation& specialisation, Purpose purpose,
                           std::string_view name) {
  const std::lock_guard lock(jit_mutex);
  Variant* known = find(specialisation);
  return known != nullptr ? *known : variants_.add(kernel_, device_, specialisation, purpose, name);
}

Variant* VariantTable::find_or_load(const Specialisation& specialisation, Purpose purpose,
                                    std::string_view name) {
  if (Variant* known = find(specialisation)) return known;
  if ((purpose != Purpose::launch && room_for(purpose) == 0) ||
      !find_code({kernel_.hash(), *device_.driver, profiler::for_tools(specialisation, name)}))
    return nullptr;
  Variant& stored = add(specialisation, purpose, name);
  stored.load_stored();
  return &stored;
}

Variant* VariantTable::add_optional(const Specialisation& specialisation, Purpose purpose,
                                    std::string_view name) {
  Variant* known = find(specialisation);
  return known != nullptr || room_for(purpose) == 0 ? known : &add(specialisation, purpose, name);
}

const Variant::Code* VariantTable::code_like(const Specialisation& specialisation) const {
  for (const Variant& known : variants_)
    if (known.code() != nullptr && has_same_demands(known.specialisation, specialisation))
      return known.code();
  return nullptr;
}

std::size_t VariantTable::room_for(Purpose purpose) const {
  const std::size_t count =
      count_variants(variants_, [&](const Variant& known) { return known.purpose == purpose; });
  return most_optional - std::min(count, most_optional);
}

} // namespace weft::detail
