#include "runtime/jit/kernel.hpp"

#include "runtime/core/observer.hpp"
#include "runtime/jit/variant_table.hpp"
#include "support/clock.hpp"
#include "support/concat.hpp"
#include "support/serial.hpp"

#include <weft/detail/traversal.hpp>

#include <set>

namespace weft::detail {
namespace {

Once<Kernel*>& place_of_kernel(const contract::Hash& hash) {
  const std::lock_guard lock(jit_mutex);
  static auto& by_hash = *new std::map<contract::Hash, Once<Kernel*>>;
  return by_hash[hash];
}

std::vector<contract::Factor> find_footprint_words(const contract::Analysis& analysis) {
  std::set<contract::Factor> words;
  const auto add_word = [&](std::uint32_t offset) { words.insert({offset, sizeof(Index), 1}); };
  const auto add_factors = [&](const contract::Polynomial& polynomial) {
    for (const contract::Monomial& term : polynomial)
      words.insert(term.factors.begin(), term.factors.end());
  };
  for (const contract::PointerUse& use : analysis.plan.uses) {
    const contract::CapturedPointer& pointer = analysis.description.pointers[use.pointer];
    add_word(pointer.offset);
    add_factors(use.footprint.origin);
    std::ranges::for_each(use.footprint.steps, add_factors);
    for (int dim = 0; dim < pointer.rank; ++dim)
      if ((use.footprint.free_dims >> dim & 1) != 0) {
        add_word(pointer.shape_offset(dim));
        add_word(pointer.stride_offset(dim));
      }
  }
  if (analysis.plan.traversal != contract::none)
    for (std::uint32_t offset = 0; offset < sizeof(Traversal); offset += sizeof(Index))
      add_word(analysis.plan.traversal + offset);
  return {words.begin(), words.end()};
}

/// In order, and apart.
std::vector<ClosurePart> find_read_parts(const contract::Analysis& analysis,
                                         std::span<const contract::Factor> footprint_words) {
  const contract::Plan& plan = analysis.plan;
  std::vector<ClosurePart> parts;
  const auto add = [&](std::uint32_t offset, std::uint32_t size) {
    parts.push_back({offset, offset + size});
  };
  for (const contract::Gather& gather : plan.gathers) add(gather.from, gather.size);
  for (const contract::Scalar& scalar : plan.scalars) add(scalar.offset, scalar.size);
  for (const contract::Factor& word : footprint_words) add(word.offset, word.size);
  for (const contract::PointerUse& use : plan.uses) {
    const contract::CapturedPointer& pointer = analysis.description.pointers[use.pointer];
    parts.push_back({pointer.offset, pointer.end()});
  }
  std::ranges::sort(parts, {}, &ClosurePart::begin);

  std::vector<ClosurePart> merged;
  for (const ClosurePart& part : parts)
    if (merged.empty() || merged.back().end < part.begin)
      merged.push_back(part);
    else
      merged.back().end = std::max(merged.back().end, part.end);
  return merged;
}

} // namespace

Kernel::Kernel(const contract::Hash& hash, contract::Analysis analysis, double analysis_seconds)
    : hash_(hash), analysis_(std::move(analysis)),
      footprint_words_(find_footprint_words(analysis_)),
      read_parts_(find_read_parts(analysis_, footprint_words_)),
      unlogged_seconds_(analysis_seconds) {
  for (const contract::PointerUse& use : plan().uses)
    pointer_offsets_.push_back(description().pointers[use.pointer].offset);
}

Kernel& Kernel::of(const contract::Hash& hash, const contract::AnalysisRequest& request,
                   std::string_view name) {
  Kernel& kernel = made_by(hash, [&] {
    const HostSpan span(HostSpan::Compile{hash, request.record.description, name});
    contract::Analysis analysis = find_analysis(hash, request);
    if (!analysis.refusal.empty()) analysis.description = request.record.description;
    return analysis;
  });
  if (!kernel.analysis_.refusal.empty() && kernel.analysis_.questions.empty())
    kernel.refuse(name, "a device", kernel.analysis_.refusal);
  return kernel;
}

Kernel& Kernel::made_by(const contract::Hash& hash,
                        const std::function<contract::Analysis()>& make) {
  return *place_of_kernel(hash).get([&] {
    const std::int64_t start = steady_nanoseconds();
    contract::Analysis analysis = make();
    return new Kernel(hash, std::move(analysis),
                      1e-9 * static_cast<double>(steady_nanoseconds() - start));
  });
}

std::string Kernel::title(std::string_view name) const {
  std::string text = concat("kernel \"", name.empty() ? description().name : name, "\"");
  if (!description().file.empty())
    text += concat(" (", description().file, ":", description().line, ")");
  return text;
}

void Kernel::refuse(std::string_view name, std::string_view device,
                    std::string_view refusal) const {
  while (refusal.ends_with('\n')) refusal.remove_suffix(1);
  throw CompileError(concat("weft: ", title(name), " cannot run on ", device, ":\n", refusal));
}

VariantTable& Kernel::variants_on(const NamedDevice& device) {
  const auto find = [&]() -> VariantTable* {
    for (VariantTable* table : tables_)
      if (table->device().driver == device.driver) return table;
    return nullptr;
  };
  if (VariantTable* table = find()) return *table;
  const std::lock_guard lock(jit_mutex);
  VariantTable* table = find();
  return table != nullptr ? *table : *tables_.add(new VariantTable(*this, device));
}

Kernel::Compilation& Kernel::compilation(const contract::TargetSpec& target,
                                         const contract::Specialisation& specialisation) {
  std::string key = serial::encode(target) + serial::encode(specialisation);
  const std::lock_guard lock(jit_mutex);
  return compilations_[std::move(key)];
}

} // namespace weft::detail
