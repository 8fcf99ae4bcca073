#include "compiler/passes/lower/choose_tile.hpp"

#include "compiler/analysis/accesses.hpp"
#include "compiler/intrinsics.hpp"
#include "compiler/passes/loops/run_in_lockstep.hpp"

#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <bit>

namespace weft::detail::compiler {

namespace {

constexpr std::uint32_t wide = contract::wide_access_bytes;

/// An access whose address moves by a fixed number of bytes for each index on axis 0.
struct Stream {
  std::uint32_t step;
  std::uint32_t alignment; ///< Of its address at index 0.
  bool writes;
};

/// Roughly the machine instructions in `body`.
std::uint32_t cost_of(llvm::Function& body) {
  constexpr std::uint32_t library_call = 40;
  std::uint32_t cost = 0;
  for (llvm::Instruction& instruction : llvm::instructions(body))
    if (callee_name(instruction).starts_with(intrinsic::library_prefix))
      cost += library_call;
    else if (!llvm::isa<llvm::GetElementPtrInst, llvm::CastInst>(instruction))
      ++cost;
  return cost;
}

/// Nothing if some access moves with axis 0 in any other way, unless it is one of `others`.
std::optional<std::vector<Stream>> find_streams(const Kernel& kernel,
                                                llvm::ArrayRef<llvm::Instruction*> others,
                                                llvm::ScalarEvolution& evolution) {
  llvm::Argument* index = kernel.index(0);
  llvm::SmallPtrSet<const llvm::Value*, 32> moving{index};
  const auto at = [&](const llvm::SCEV* address, std::uint64_t value) {
    llvm::ValueToSCEVMapTy values{{index, evolution.getConstant(index->getType(), value)}};
    return llvm::SCEVParameterRewriter::rewrite(address, evolution, values);
  };
  const auto is_opaque = [&](const llvm::SCEV* part) {
    const auto* unknown = llvm::dyn_cast<llvm::SCEVUnknown>(part);
    return unknown != nullptr && unknown->getValue() != index &&
           moving.contains(unknown->getValue());
  };

  std::vector<Stream> streams;
  for (llvm::Instruction& instruction : kernel.body->front()) {
    if (llvm::any_of(instruction.operands(), [&](llvm::Value* in) { return moving.contains(in); }))
      moving.insert(&instruction);
    for (const Access& access : accesses_of(instruction)) {
      if (!moving.contains(access.address->get()) || llvm::is_contained(others, &instruction))
        continue;
      const llvm::SCEV* address = evolution.getSCEV(access.address->get());
      const llvm::SCEV* origin = at(address, 0);
      const std::optional<llvm::APInt> step =
          evolution.computeConstantDifference(at(address, 1), origin);
      if (llvm::SCEVExprContains(address, is_opaque) || !step || step->isZero() ||
          step->abs().ugt(wide))
        return std::nullopt;
      const bool is_plain =
          step->isStrictlyPositive() &&
          evolution.getMinusSCEV(address, origin) ==
              evolution.getMulExpr(evolution.getSCEV(index), evolution.getConstant(*step));
      const std::uint32_t zeros = is_plain ? evolution.getMinTrailingZeros(origin) : 0;
      streams.push_back({static_cast<std::uint32_t>(step->abs().getZExtValue()),
                         1U << std::min(zeros, 4U), access.writes});
    }
  }
  return streams;
}

/// Whether neighbouring indices make whole, aligned accesses of every store and of some load.
bool suits_lanes(const std::vector<Stream>& streams, std::uint32_t lanes) {
  const auto merges = [&](const Stream& stream) {
    return std::has_single_bit(stream.step) && stream.alignment >= stream.step * lanes;
  };
  auto loads = llvm::make_filter_range(streams, [](const Stream& s) { return !s.writes; });
  return llvm::all_of(streams, [&](const Stream& s) { return !s.writes || merges(s); }) &&
         (loads.empty() || llvm::any_of(loads, merges));
}

/// A tile whose indices share loads. The members are as in `Tile`.
struct Block {
  bool has_lanes = true;
  std::uint32_t rows = 1;
  std::uint32_t planes = 1;
  std::uint32_t threads = 256;
  std::uint32_t width = 0;

  void apply_to(Tile& tile) const {
    if (!has_lanes) tile.lanes = 1;
    std::tie(tile.rows, tile.planes, tile.threads, tile.width) =
        std::tie(rows, planes, threads, width);
    tile.report.remarks |= contract::register_blocks;
  }
};

class Chooser {
public:
  Chooser(const Kernel& kernel, const AccessPatterns& patterns, Optimiser& optimiser)
      : kernel_(kernel), patterns_(patterns), optimiser_(optimiser),
        tuning_(kernel.request->specialisation.tuning), cost_(cost_of(*kernel.body)) {}

  Tile choose() const { return kernel_.body->size() == 1 ? for_straight_code() : for_loops(); }

private:
  using Share = contract::Tuning::Share;

  bool any(auto test) const { return llvm::any_of(patterns_, test); }

  /// The tuning's choice among `ways`, or null.
  template <class Way> const Way* offer(llvm::ArrayRef<Way> ways, Tile& tile) const {
    tile.report.blockings = static_cast<std::uint8_t>(ways.size());
    return tuning_.blocking != 0 && tuning_.blocking <= ways.size() ? &ways[tuning_.blocking - 1]
                                                                    : nullptr;
  }

  /// How many of the largest elements that pass `test` make a wide access.
  std::uint32_t elements_in_wide_access(auto test) const {
    std::uint64_t bytes = 4;
    for (const AccessPattern& pattern : patterns_)
      if (test(pattern)) bytes = std::max(bytes, pattern.bytes);
    return std::bit_floor(std::max<std::uint64_t>(wide / bytes, 1));
  }

  Tile for_straight_code() const {
    constexpr std::uint32_t most_cost = 400;
    constexpr std::uint32_t most_repeats = 4;
    if (tuning_.share == Share::least || !can_run_in_lockstep(kernel_, 0)) return {};
    llvm::SmallVector<llvm::Instruction*> transposed;
    for (const AccessPattern& pattern : patterns_)
      if (pattern.is_transposed(1)) transposed.push_back(pattern.instruction);
    std::optional<std::vector<Stream>> streams;
    optimiser_.with_evolution(*kernel_.body, [&](llvm::ScalarEvolution& evolution) {
      streams = find_streams(kernel_, transposed, evolution);
    });
    if (!streams || streams->empty()) return {};

    const std::uint32_t budget = std::bit_floor(std::max(most_cost / cost_, 1U));
    const std::uint32_t widest = std::ranges::max(*streams, {}, &Stream::step).step;
    const std::uint32_t wanted = std::min(std::bit_floor(wide / widest), budget);
    Tile tile;
    if (suits_lanes(*streams, wanted))
      tile.lanes = wanted;
    else if (kernel_.axes == 1)
      tile.repeats = std::min(wanted, most_repeats);
    if (kernel_.axes > 1) tile.rows = std::min({budget / tile.lanes, tile.lanes > 1 ? 2U : 4U});
    if (!transposed.empty())
      fit_transposition(tile, budget);
    else if (kernel_.axes == 3 && cost_ <= most_cost &&
             has_stencil(kernel_, patterns_, 2, optimiser_))
      block_stencil(tile);
    if (tuning_.share == Share::more) (kernel_.axes > 1 ? tile.rows : tile.repeats) *= 2;
    return tile;
  }

  /// A thread transposes a small square in its registers, and a warp's squares make up whole
  /// sectors in both directions.
  void fit_transposition(Tile& tile, std::uint32_t budget) const {
    const std::uint32_t run = elements_in_wide_access(
        [](const AccessPattern& pattern) { return pattern.is_transposed(1); });
    tile.rows = std::max(tile.rows, std::min(tile.lanes > 1 ? run : 2 * run, budget));
    tile.width = tile.lanes > 1 ? 16 : 32;
    tile.report.remarks |= contract::tiled;
  }

  /// A warp that meets a row's rim runs slower code if it has lanes, so the default has none.
  void block_stencil(Tile& tile) const {
    static constexpr std::array<Block, 4> blocks{
        {{.has_lanes = false, .rows = 2, .planes = 4, .width = 128},
         {.planes = 4, .width = 16},
         {.rows = 2, .planes = 4, .threads = 128, .width = 32},
         {}}};
    const auto* chosen = offer<Block>(llvm::ArrayRef(blocks).drop_front(), tile);
    if (chosen != &blocks.back()) (chosen != nullptr ? *chosen : blocks.front()).apply_to(tile);
  }

  bool shares_loads(unsigned axis) const {
    return axis < kernel_.axes &&
           any([&](const AccessPattern& pattern) { return pattern.is_shared(axis); });
  }

  Tile for_loops() const {
    constexpr std::uint32_t most_cost = 100;
    Tile tile;
    if (cost_ <= most_cost && shares_loads(0) && shares_loads(1) &&
        can_run_in_lockstep(kernel_, 0b11))
      block_product(tile);
    else if (cost_ <= most_cost && any(std::mem_fn(&AccessPattern::walks_row)))
      read_whole_lines(tile);
    else if (cost_ <= most_cost && shares_loads(0) && can_run_in_lockstep(kernel_, 0b1))
      block_neighbours(tile);
    return tile;
  }

  void block_product(Tile& tile) const {
    static constexpr std::array<Block, 2> blocks{
        {{.rows = 4, .width = 16}, {.rows = 8, .threads = 128, .width = 16}}};
    const auto* block = offer<Block>(blocks, tile);
    if (block == nullptr) return;
    tile.lanes = tile.unrolling =
        elements_in_wide_access([](const AccessPattern& pattern) { return pattern.depth > 0; });
    block->apply_to(tile);
  }

  void block_neighbours(Tile& tile) const {
    static constexpr std::array<std::uint32_t, 2> counts{2, 4};
    const auto* count = offer<std::uint32_t>(counts, tile);
    if (count == nullptr) return;
    tile.repeats = *count;
    tile.report.remarks |= contract::register_blocks;
  }

  /// A thread that loads whole cache lines at once wastes none, wherever its neighbours' lie. Rows
  /// tend to be few, so small groups spread them over the device.
  void read_whole_lines(Tile& tile) const {
    struct Run {
      std::uint32_t wide_accesses;
      std::uint32_t threads;
    };
    static constexpr std::array<Run, 3> runs{{{8, 64}, {16, 32}, {16, 16}}};
    const auto* run = offer<Run>(runs, tile);
    if (run == nullptr) return;
    tile.unrolling =
        run->wide_accesses * elements_in_wide_access(std::mem_fn(&AccessPattern::walks_row));
    tile.threads = run->threads;
    tile.report.remarks |= contract::whole_lines;
  }

  const Kernel& kernel_;
  const AccessPatterns& patterns_;
  Optimiser& optimiser_;
  const contract::Tuning& tuning_;
  std::uint32_t cost_;
};

} // namespace

Tile choose_tile(const Kernel& kernel, const AccessPatterns& patterns, Optimiser& optimiser) {
  return optimiser.is_plain() ? Tile{} : Chooser(kernel, patterns, optimiser).choose();
}

} // namespace weft::detail::compiler
