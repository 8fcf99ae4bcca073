#include "compiler/passes/loops/privatise_tallies.hpp"

#include "compiler/counted_loop.hpp"
#include "compiler/passes/plan/find_tallies.hpp"
#include "compiler/passes/specialise/bind_arguments.hpp"
#include "compiler/passes/specialise/mark_device_atomics.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include <bit>

namespace weft::detail::compiler {

using namespace llvm;

namespace {

/// With one for each lane, and side by side, no two lanes meet in a bank of local memory.
constexpr std::uint64_t most_copies = 32;

Constant* identity_of(AtomicRMWInst::BinOp operation, Type* type) {
  const unsigned bits = type->getPrimitiveSizeInBits();
  switch (operation) {
  case AtomicRMWInst::FAdd: return ConstantFP::getNegativeZero(type);
  case AtomicRMWInst::FMax:
  case AtomicRMWInst::FMin: return ConstantFP::getQNaN(type);
  case AtomicRMWInst::And:
  case AtomicRMWInst::UMin: return Constant::getAllOnesValue(type);
  case AtomicRMWInst::Max: return ConstantInt::get(type, APInt::getSignedMinValue(bits));
  case AtomicRMWInst::Min: return ConstantInt::get(type, APInt::getSignedMaxValue(bits));
  default: return Constant::getNullValue(type);
  }
}

bool overlaps_nothing(const contract::Specialisation& facts, std::size_t use) {
  const auto members = [&](std::uint8_t alias_class) {
    return std::ranges::count(facts.pointers, alias_class, &contract::PointerFacts::alias_class);
  };
  return members(0) == 0 && members(facts.pointers.at(use).alias_class) == 1;
}

} // namespace

std::uint64_t PrivateTallies::cells() const {
  std::uint64_t count = 0;
  for (const Tally& tally : tallies_) count += block_bytes() / tally.cell_bytes;
  return count;
}

std::uint16_t PrivateTallies::remarks() const {
  return empty() ? 0 : contract::private_tallies | (is_hashed_ ? contract::aggregated_atomics : 0);
}

Value* PrivateTallies::thread(IRBuilder<>& builder) const {
  return home_.thread ? home_.thread(builder) : builder.getInt32(0);
}

Value* PrivateTallies::cell_at(IRBuilder<>& builder, std::size_t tally, Value* cell,
                               Value* copy) const {
  Value* place = builder.CreateNUWAdd(builder.CreateNUWMul(cell, builder.getInt32(copies_)),
                                      builder.CreateAnd(copy, copies_ - 1));
  return builder.CreateInBoundsGEP(tallies_[tally].type,
                                   home_.block(builder, tally * block_bytes(), block_bytes()),
                                   builder.CreateZExt(place, builder.getInt64Ty()));
}

Value* PrivateTallies::array_of(IRBuilder<>& builder, const Tally& tally, Value* arguments) const {
  auto* array = load_header(builder, arguments, builder.getPtrTy(home_.global_address_space),
                            tally.pointer_offset);
  // A closure may be packed.
  array->setAlignment(commonAlignment(array->getAlign(), tally.pointer_offset));
  return array;
}

Value* PrivateTallies::tag_at(IRBuilder<>& builder, std::size_t tally, Value* slot) const {
  return builder.CreateInBoundsGEP(
      builder.getInt32Ty(),
      home_.block(builder, (tallies_.size() + tally) * block_bytes(), block_bytes()),
      builder.CreateZExt(slot, builder.getInt64Ty()));
}

/// Makes a slot the cell's, or else goes to `if_taken`.
Value* PrivateTallies::find_slot(IRBuilder<>& builder, std::size_t tally, Value* number,
                                 Value* arguments, BasicBlock& if_taken) const {
  constexpr std::uint32_t golden_ratio = 0x9e37'79b9;
  Instruction* next = &*builder.GetInsertPoint();
  Value* slot = builder.CreateLShr(builder.CreateMul(number, builder.getInt32(golden_ratio)),
                                   32 - std::countr_zero(span_ / tallies_[tally].cell_bytes));
  Value* wanted = builder.CreateAdd(number, builder.getInt32(1));
  Value* tag = tag_at(builder, tally, slot);
  LoadInst* held = builder.CreateLoad(builder.getInt32Ty(), tag);
  held->setAtomic(AtomicOrdering::Monotonic,
                  home_.thread ? SyncScope::System : SyncScope::SingleThread);
  builder.SetInsertPoint(
      SplitBlockAndInsertIfThen(builder.CreateICmpNE(held, wanted), next, false));
  if (home_.thread) {
    const auto leave_if_another = [&](Value* owner) {
      Instruction* rest = &*builder.GetInsertPoint();
      Value* is_another =
          builder.CreateAnd(builder.CreateIsNotNull(owner), builder.CreateICmpNE(owner, wanted));
      SplitBlockAndInsertIfThen(is_another, rest, false)->setSuccessor(0, &if_taken);
      builder.SetInsertPoint(rest);
    };
    leave_if_another(held);
    leave_if_another(builder.CreateExtractValue(
        builder.CreateAtomicCmpXchg(tag, builder.getInt32(0), wanted, Align(4),
                                    AtomicOrdering::Monotonic, AtomicOrdering::Monotonic),
        0));
  } else {
    flush_cell(builder, tally, slot, arguments);
    builder.CreateStore(identity_of(tallies_[tally].operation, tallies_[tally].type),
                        cell_at(builder, tally, slot, thread(builder)));
    builder.CreateStore(wanted, tag);
  }
  builder.SetInsertPoint(next);
  return slot;
}

void PrivateTallies::redirect(AtomicRMWInst& update, std::size_t tally, Value* arguments) const {
  IRBuilder<> builder(&update);
  const std::uint32_t cell_bytes = tallies_[tally].cell_bytes;
  Value* array = array_of(builder, tallies_[tally], arguments);
  Value* offset = builder.CreatePtrDiff(
      builder.getInt8Ty(),
      builder.CreateAddrSpaceCast(update.getPointerOperand(), array->getType()), array);
  const std::uint64_t reach = is_hashed_ ? std::uint64_t{cell_bytes} << 31 : span_;
  Value* is_copied = builder.CreateIsNull(builder.CreateAnd(offset, ~(reach - cell_bytes)));
  Instruction* in_copy = nullptr;
  Instruction* in_array = nullptr;
  SplitBlockAndInsertIfThenElse(is_copied, update.getIterator(), &in_copy, &in_array,
                                MDBuilder(update.getContext()).createLikelyBranchWeights());
  update.moveBefore(in_array->getIterator());

  builder.SetInsertPoint(in_copy);
  const int shift = std::countr_zero(cell_bytes);
  Type* word = builder.getInt32Ty();
  Value* number =
      is_hashed_
          ? find_slot(builder, tally, builder.CreateTrunc(builder.CreateLShr(offset, shift), word),
                      arguments, *in_array->getParent())
          : builder.CreateLShr(builder.CreateTrunc(offset, word), shift);
  Value* cell = cell_at(builder, tally, number, thread(builder));
  if (home_.thread) {
    builder.CreateAtomicRMW(update.getOperation(), cell, update.getValOperand(), Align(cell_bytes),
                            AtomicOrdering::Monotonic);
    return;
  }
  // These are plain moves. But were they not atomic, the indices could be run in vector lanes.
  LoadInst* before = builder.CreateLoad(update.getType(), cell);
  StoreInst* after = builder.CreateStore(
      buildAtomicRMWValue(update.getOperation(), builder, before, update.getValOperand()), cell);
  before->setAtomic(AtomicOrdering::Monotonic, SyncScope::SingleThread);
  after->setAtomic(AtomicOrdering::Monotonic, SyncScope::SingleThread);
}

void PrivateTallies::clear(IRBuilder<>& builder, Value* threads) const {
  for (const auto& [number, tally] : enumerate(tallies_)) {
    Value* block = home_.block(builder, number * block_bytes(), block_bytes());
    counted_loop(builder, thread(builder), builder.getInt32(block_bytes() / tally.cell_bytes),
                 threads, [&](Value* place) {
                   builder.CreateStore(identity_of(tally.operation, tally.type),
                                       builder.CreateInBoundsGEP(tally.type, block, place));
                   if (is_hashed_)
                     builder.CreateStore(builder.getInt32(0), tag_at(builder, number, place));
                 });
  }
}

void PrivateTallies::flush_cell(IRBuilder<>& builder, std::size_t number, Value* cell,
                                Value* arguments) const {
  const Tally& tally = tallies_[number];
  Value* total = nullptr;
  for (std::uint32_t copy = 0; copy < copies_; ++copy) {
    // Neighbouring threads start at different copies, and so in different banks.
    Value* part =
        builder.CreateLoad(tally.type, cell_at(builder, number, cell,
                                               builder.CreateAdd(cell, builder.getInt32(copy))));
    total = copy == 0 ? part : buildAtomicRMWValue(tally.operation, builder, total, part);
  }
  Type* bits = builder.getIntNTy(8 * tally.cell_bytes);
  // A target may make a NaN of its own out of the identity's.
  Value* was_updated =
      tally.operation == AtomicRMWInst::FMin || tally.operation == AtomicRMWInst::FMax
          ? builder.CreateFCmpORD(total, total)
          : builder.CreateICmpNE(
                builder.CreateBitCast(total, bits),
                builder.CreateBitCast(identity_of(tally.operation, tally.type), bits));
  Instruction* next = &*builder.GetInsertPoint();
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(was_updated, next, false));
  if (is_hashed_)
    cell =
        builder.CreateSub(builder.CreateLoad(builder.getInt32Ty(), tag_at(builder, number, cell)),
                          builder.getInt32(1));
  AtomicRMWInst* update = builder.CreateAtomicRMW(
      tally.operation, builder.CreateGEP(tally.type, array_of(builder, tally, arguments), cell),
      total, Align(tally.cell_bytes), AtomicOrdering::Monotonic);
  for (const auto& [kind, node] : tally.metadata) update->setMetadata(kind, node);
  builder.SetInsertPoint(next);
}

void PrivateTallies::flush(IRBuilder<>& builder, Value* arguments, Value* threads) const {
  for (const auto& [number, tally] : enumerate(tallies_))
    counted_loop(builder, thread(builder), builder.getInt32(span_ / tally.cell_bytes), threads,
                 [&](Value* cell) { flush_cell(builder, number, cell, arguments); });
}

TallyUpdates updates_of_lone_tallies(const Kernel& kernel) {
  TallyUpdates updates;
  for (Instruction& instruction : instructions(*kernel.body))
    if (const MDNode* mark = instruction.getMetadata(tally_mark))
      updates[mdconst::extract<ConstantInt>(mark->getOperand(0))->getZExtValue()].push_back(
          cast<AtomicRMWInst>(&instruction));
  std::erase_if(updates, [&](const auto& entry) {
    return !overlaps_nothing(kernel.request->specialisation, entry.first);
  });
  return updates;
}

PrivateTallies privatise_tallies(const Kernel& kernel, TallyHome home) {
  const contract::Analysis& analysis = kernel.request->analysis;
  const contract::Specialisation& facts = kernel.request->specialisation;
  PrivateTallies result;
  if (!facts.tuning.has_private_tallies()) return result;
  TallyUpdates updates = updates_of_lone_tallies(kernel);
  std::erase_if(updates, [&](const auto& entry) {
    return analysis.plan.uses.at(entry.first).tally_cell_bytes == 8 && !home.takes_wide_cells;
  });
  if (updates.empty()) return result;

  result.span_ = 1U << facts.tuning.tally_bits;
  result.is_hashed_ = facts.tuning.tallies == contract::Tuning::Tallies::hashed;
  if (!result.is_hashed_)
    result.copies_ = std::bit_floor(
        std::clamp<std::uint64_t>(home.room / updates.size() / result.span_, 1, most_copies));
  result.home_ = std::move(home);
  for (const auto& [number, all] : updates) {
    const contract::PointerUse& use = analysis.plan.uses.at(number);
    auto& tally = result.tallies_.emplace_back(
        gathered_offset(analysis.plan, analysis.description.pointers.at(use.pointer).offset),
        joining_operation(*all.front()), all.front()->getType(), use.tally_cell_bytes);
    for (const StringRef name : {device_memory_mark, any_denormals_mark})
      if (MDNode* mark = all.front()->getMetadata(name))
        tally.metadata.emplace_back(kernel.body->getContext().getMDKindID(name), mark);
  }
  for (const auto& [tally, entry] : enumerate(updates))
    for (AtomicRMWInst* update : entry.second) result.redirect(*update, tally, kernel.arguments());
  return result;
}

} // namespace weft::detail::compiler
