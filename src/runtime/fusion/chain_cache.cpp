#include "runtime/fusion/chain_cache.hpp"

#include "runtime/device/device_state.hpp"

#include <bit>
#include <cstring>

namespace weft::detail {

ChainCache::ChainCache(DeviceState& device) : device_(device), finder_(device.info()) {}

/// All that a chain depends on. Other captures, such as a step counter, are left out.
std::span<const std::uint64_t> ChainCache::sign(std::span<const Part> parts,
                                                std::span<const Allocation* const> dead) {
  constexpr std::size_t box_words = sizeof(contract::IndexBox) / sizeof(std::uint64_t);
  std::size_t size = 1 + dead.size();
  for (const Part& part : parts)
    size += 2 + box_words + 3 * part.source->reaches.size() +
            part.source->kernel->footprint_words().size();
  if (signature_.size() < size) signature_.resize(size);

  std::uint64_t* word = signature_.data();
  *word++ = parts.size();
  for (const Part& part : parts) {
    const auto& [kernel, facts, closure, reaches] = *part.source;
    *word++ = address_of(kernel);
    *word++ = address_of(facts);
    std::memcpy(word, &part.box, sizeof part.box);
    word += box_words;
    for (const Reach& reach : reaches) {
      *word++ = reach.range.begin;
      *word++ = reach.range.end;
      // An allocation's address leaves these bits free.
      *word++ =
          address_of(reach.allocation) | (reach.is_first_use ? 1 : 0) | (reach.is_last_use ? 2 : 0);
    }
    for (const contract::Factor& place : kernel->footprint_words())
      *word++ = value_of(place, closure);
  }
  for (const Allocation* allocation : dead) *word++ = address_of(allocation);
  return {signature_.data(), size};
}

const ChainCache::Found& ChainCache::find(std::span<const Part> parts,
                                          std::span<const Allocation* const> dead) {
  const std::span signature = sign(parts, dead);
  std::uint64_t hash = 0;
  for (const Part& part : parts) {
    hash += address_of(part.source->kernel);
    for (const Reach& reach : part.source->reaches) hash = std::rotl(hash, 9) + reach.range.begin;
  }
  Set& set = sets_.at((hash + dead.size()) * 0x9e37'79b9'7f4a'7c15 >> (64 - bits));
  for (const std::unique_ptr<Entry>& entry : set)
    if (entry != nullptr && entry->signature.size() == signature.size() &&
        std::memcmp(entry->signature.data(), signature.data(), signature.size_bytes()) == 0) {
      ++entry->found.sightings;
      return entry->found;
    }

  std::rotate(set.begin(), set.end() - 1, set.end());
  std::unique_ptr<Entry>& entry = set.front();
  if (entry == nullptr) entry = std::make_unique<Entry>();
  entry->signature.clear();
  auto& [chain, fusion, sightings] = entry->found;
  sightings = 1;
  chain = finder_.find(parts, dead);
  fusion = chain.length > 1 ? Fusion::of({chain, parts, device_}, scratch_) : nullptr;
  entry->signature.assign(signature.begin(), signature.end());
  return entry->found;
}

} // namespace weft::detail
