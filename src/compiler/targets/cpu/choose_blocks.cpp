#include "compiler/targets/cpu/choose_blocks.hpp"

#include "compiler/analysis/function_size.hpp"
#include "compiler/passes/loops/run_in_lockstep.hpp"

namespace weft::detail::compiler {

namespace {

// Each is by `Tuning::blocking`.
/// The lines that a row of the strip crosses stay in the cache for the next rows.
constexpr std::array<Blocks, 4> for_transposing{{{{0, 64}}, {{0, 16}}, {{0, 256}}, {}}};
/// So do the planes that a stencil reaches.
constexpr std::array<Blocks, 3> for_stencils{{{}, {{1, 16}}, {{1, 64}}}};
/// LLVM's vector loop takes only a part of a row in which no subscript wraps round.
constexpr std::array<Blocks, 2> for_periodic{{{}, {{.peeled = 16}}}};
/// Sums that keep their order hide each other's latency.
constexpr std::array<Blocks, 2> for_rows{{{}, {.jammed = 4}}};
/// Neighbours fill several vectors, which share a load.
constexpr std::array<Blocks, 4> for_products{
    {{}, {.jammed = 64}, {.jammed = 128}, {.jammed = 256}}};

constexpr unsigned most_jammed_instructions = 100;

llvm::ArrayRef<Blocks> choices_for(const Kernel& kernel, const AccessPatterns& patterns,
                                   Optimiser& optimiser) {
  const auto any = [&](auto test) { return llvm::any_of(patterns, test); };
  if (any([](const AccessPattern& pattern) { return pattern.is_transposed(1); }))
    return for_transposing;
  if (kernel.axes == 3 && has_stencil(kernel, patterns, 2, optimiser)) return for_stencils;
  if (any([](const AccessPattern& pattern) {
        return pattern.is_adjacent(0) && pattern.steps[0].jumps;
      }) &&
      !has_loop(*kernel.body))
    return for_periodic;
  if (kernel.body->getInstructionCount() > most_jammed_instructions ||
      !can_run_in_lockstep(kernel, 1))
    return {};
  if (any(std::mem_fn(&AccessPattern::walks_row))) return for_rows;
  if (any([](const AccessPattern& pattern) { return pattern.is_shared(0); }) &&
      any([](const AccessPattern& pattern) {
        return pattern.is_shared(1) && pattern.is_adjacent(0);
      }))
    return for_products;
  return {};
}

} // namespace

Blocks choose_blocks(const Kernel& kernel, const AccessPatterns& patterns, Optimiser& optimiser,
                     contract::LoopReport& report) {
  if (!kernel.request->analysis.plan.watches.empty()) return {};
  const llvm::ArrayRef<Blocks> choices = choices_for(kernel, patterns, optimiser);
  if (choices.empty()) return {};
  report.blockings = static_cast<std::uint8_t>(choices.size() - 1);
  const Blocks blocks =
      choices[std::min(kernel.request->specialisation.tuning.blocking, report.blockings)];
  if (blocks.strips.width != 0)
    report.remarks |= blocks.strips.axis == 0 ? contract::tiled : contract::cache_blocks;
  if (blocks.jammed > 1) report.remarks |= contract::register_blocks;
  return blocks;
}

llvm::Function& jam_row(const Kernel& kernel, std::uint32_t count) {
  Kernel block = kernel;
  block.body = llvm::Function::Create(kernel.body->getFunctionType(),
                                      llvm::GlobalValue::InternalLinkage, "block", kernel.module());
  block.body->copyAttributesFrom(kernel.body);
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(block.body->getContext(), "", block.body));
  TileIndices indices{{{}, {block.index(1)}, {block.index(2)}}};
  for (std::uint32_t next = 0; next < count; ++next)
    indices[0].push_back(builder.CreateNSWAdd(block.index(0), builder.getInt64(next)));
  run_in_lockstep(builder, kernel, block.arguments(), indices);
  builder.CreateRetVoid();
  return *block.body;
}

} // namespace weft::detail::compiler
