#include "compiler/passes/loops/run_in_lockstep.hpp"

#include "compiler/analysis/access_patterns.hpp"
#include "compiler/analysis/accesses.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace weft::detail::compiler {

using namespace llvm;

namespace {

using Position = std::array<unsigned, 3>;

class Jammer {
public:
  Jammer(const Kernel& kernel, Value* arguments, const TileIndices& indices)
      : dependence_(find_index_dependence(kernel)) {
    for (unsigned axis = 0; axis < 3; ++axis) {
      counts_.at(axis) = indices.at(axis).size();
      copies_[kernel.index(axis)] = indices.at(axis);
    }
    copies_[kernel.arguments()] = {arguments};
    Argument* local = kernel.body->getArg(Kernel::local_parameter);
    copies_[local] = {PoisonValue::get(local->getType())};
  }

  void build(IRBuilder<>& builder, Function& body) {
    Function* function = builder.GetInsertBlock()->getParent();
    for (const BasicBlock& block : body)
      copies_[&block] = {BasicBlock::Create(body.getContext(), "", function)};
    BasicBlock* after = BasicBlock::Create(body.getContext(), "", function);
    builder.CreateBr(copy_of(body.front()));
    for (const Instruction& instruction : instructions(body)) {
      builder.SetInsertPoint(copy_of(*instruction.getParent()));
      if (isa<ReturnInst>(instruction))
        builder.CreateBr(after);
      else
        for ([[maybe_unused]] const Position& position : positions_of(instruction))
          copies_[&instruction].push_back(builder.Insert(instruction.clone()));
    }
    for (const Instruction& instruction : instructions(body))
      if (!isa<ReturnInst>(instruction))
        for (const Position& position : positions_of(instruction))
          connect(*cast<Instruction>(copy_at(&instruction, position)), position);
    builder.SetInsertPoint(after);
  }

private:
  Position counts_of(const Value& value) const {
    Position counts = counts_;
    for (unsigned axis = 0; axis < 3; ++axis)
      if ((dependence_.lookup(&value) >> axis & 1) == 0) counts.at(axis) = 1;
    return counts;
  }

  SmallVector<Position> positions_of(const Value& value) const {
    const Position counts = counts_of(value);
    SmallVector<Position> positions;
    for (unsigned z = 0; z < counts[2]; ++z)
      for (unsigned y = 0; y < counts[1]; ++y)
        for (unsigned x = 0; x < counts[0]; ++x) positions.push_back({x, y, z});
    return positions;
  }

  /// Null for what is not the body's own.
  Value* copy_at(const Value* value, const Position& position) const {
    const auto found = copies_.find(value);
    if (found == copies_.end()) return nullptr;
    const auto [x, y, z] = counts_of(*value);
    return found->second[(position[2] % z * y + position[1] % y) * x + position[0] % x];
  }

  BasicBlock* copy_of(const BasicBlock& block) const {
    return cast<BasicBlock>(copy_at(&block, {}));
  }

  void connect(Instruction& copy, const Position& position) const {
    for (Use& operand : copy.operands())
      if (Value* own = copy_at(operand.get(), position)) operand.set(own);
    if (auto* phi = dyn_cast<PHINode>(&copy))
      for (unsigned way = 0; way < phi->getNumIncomingValues(); ++way)
        phi->setIncomingBlock(way, copy_of(*phi->getIncomingBlock(way)));
  }

  IndexDependence dependence_;
  Position counts_{};
  DenseMap<const Value*, SmallVector<Value*>> copies_;
};

} // namespace

bool can_run_in_lockstep(const Kernel& kernel, unsigned axes) {
  const IndexDependence dependence = find_index_dependence(kernel);
  return none_of(instructions(*kernel.body), [&](const Instruction& instruction) {
    return is_ordered(instruction) || isa<AllocaInst, MemIntrinsic>(instruction) ||
           (instruction.isTerminator() && (dependence.lookup(&instruction) & axes) != 0);
  });
}

void run_in_lockstep(IRBuilder<>& builder, const Kernel& kernel, Value* arguments,
                     const TileIndices& indices) {
  Jammer(kernel, arguments, indices).build(builder, *kernel.body);
}

} // namespace weft::detail::compiler
