#include "runtime/jit/claims.hpp"

#include "contract/pointer_claims.hpp"

#include <algorithm>
#include <bit>

namespace weft::detail {

using contract::PointerFacts;
using contract::Specialisation;

bool has_same_demands(const Specialisation& a, const Specialisation& b) {
  return a.group_size == b.group_size && a.resident_groups == b.resident_groups &&
         a.values == b.values && a.plain == b.plain && a.reassociates == b.reassociates &&
         std::ranges::equal(a.pointers, b.pointers, {}, &PointerFacts::foreign,
                            &PointerFacts::foreign);
}

bool holds_of(const Specialisation& claims, const Specialisation& facts) {
  // Pointers that the claims keep apart must be apart, so each real class lies in one claimed
  // class.
  std::array<std::uint8_t, 256> claimed_class{};
  const auto holds = [&](const PointerFacts& claim, const PointerFacts& fact) {
    std::uint8_t& around = claimed_class.at(fact.alias_class);
    if (around == 0) around = claim.alias_class;
    return (claim.alias_class == 0 || (fact.alias_class != 0 && around == claim.alias_class)) &&
           contract::holds_apart_from_aliasing(claim, fact);
  };
  // Private tallies are right for any launch, but one that did not ask may lose much by them.
  return (facts.narrow || !claims.narrow) &&
         (!claims.tuning.has_private_tallies() || facts.tuning.has_private_tallies()) &&
         std::ranges::equal(claims.pointers, facts.pointers, holds);
}

bool is_nearly(const Specialisation& a, const Specialisation& b) {
  const auto copy_bits = [](const contract::Tuning& tuning) {
    return tuning.has_private_tallies() ? tuning.tally_bits : 0;
  };
  return a.narrow == b.narrow && copy_bits(a.tuning) == copy_bits(b.tuning) &&
         std::ranges::equal(a.pointers, b.pointers, [](const auto& one, const auto& other) {
           return one.alias_class == other.alias_class && one.unit_strides == other.unit_strides &&
                  one.in_device_memory == other.in_device_memory;
         });
}

int count_claims(const Specialisation& claims) {
  int count = claims.narrow ? 1 : 0;
  int classes = 0;
  for (const PointerFacts& claim : claims.pointers) {
    count += claim.aligned + claim.in_device_memory + std::popcount(claim.unit_strides) +
             std::popcount(claim.aligned_strides);
    classes = std::max<int>(classes, claim.alias_class);
  }
  return count + classes;
}

void drop_alignment(Specialisation& claims) {
  for (PointerFacts& claim : claims.pointers) claim.aligned = claim.aligned_strides = 0;
}

void drop_claims(Specialisation& claims) {
  for (PointerFacts& claim : claims.pointers) claim = {.foreign = claim.foreign};
  claims.narrow = false;
  claims.tuning = {};
}

} // namespace weft::detail
