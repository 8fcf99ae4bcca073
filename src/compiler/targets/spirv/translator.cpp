#include "compiler/targets/spirv/translator.hpp"

#include "compiler/analysis/accesses.hpp"
#include "compiler/intrinsics.hpp"
#include "compiler/targets/spirv/arithmetic.hpp"
#include "compiler/targets/spirv/conventions.hpp"
#include "compiler/targets/spirv/matrices.hpp"

#include <llvm/IR/InstIterator.h>

namespace weft::detail::compiler::spirv {

namespace {

const llvm::BasicBlock* block_of(const llvm::Use& use) {
  const auto* user = llvm::cast<llvm::Instruction>(use.getUser());
  const auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
  return phi != nullptr ? phi->getIncomingBlock(use) : user->getParent();
}

/// Where `value` points in the argument block, if that is known.
std::optional<std::uint64_t> argument_offset(const llvm::Value& value,
                                             const llvm::DataLayout& layout) {
  llvm::APInt offset(64, 0);
  if (!value.getType()->isPointerTy() ||
      value.getType()->getPointerAddressSpace() != global_space ||
      !llvm::isa<llvm::Argument>(value.stripAndAccumulateConstantOffsets(layout, offset, true)))
    return std::nullopt;
  return offset.getZExtValue();
}

} // namespace

Translator::Translator(llvm::Function& function, Dialect& dialect, contract::Binary& binary,
                       Sees sees)
    : out_(dialect.out), sees_(std::move(sees)), scalars_(dialect, function.getDataLayout()),
      arguments_(scalars_, binary), memory_(scalars_, arguments_), tables_(binary),
      synchronises_(llvm::any_of(llvm::instructions(function), is_ordered)) {
  for (llvm::Instruction& instruction : llvm::instructions(function))
    if (auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
      private_offsets_[variable] = private_bytes_ =
          llvm::alignTo(private_bytes_, variable->getAlign());
      private_bytes_ += variable->getAllocationSize(scalars_.layout)->getFixedValue();
    }
}

void Translator::translate(llvm::BasicBlock& block) {
  block_ = &block;
  for (llvm::Instruction& instruction : llvm::drop_end(block)) {
    if (llvm::isa<llvm::AllocaInst>(instruction) || argument_offset(instruction, scalars_.layout))
      continue;
    const Parts parts = translate(instruction);
    results_[&instruction] = parts;
    if (llvm::any_of(instruction.uses(),
                     [&](const llvm::Use& use) { return !sees_(block_of(use), &block); }))
      write(kept_, instruction, parts);
  }
}

Id Translator::condition_of(llvm::BasicBlock& block) {
  block_ = &block;
  return parts_of(llvm::cast<llvm::BranchInst>(block.getTerminator())->getCondition()).front();
}

void Translator::take_edge(llvm::BasicBlock& from, llvm::BasicBlock& to) {
  block_ = &from;
  for (const llvm::PHINode& phi : to.phis())
    write(incoming_, phi, parts_of(phi.getIncomingValueForBlock(&from)));
}

Parts Translator::parts_of(llvm::Value* value) {
  if (auto* fixed = llvm::dyn_cast<llvm::Constant>(value)) return constant(*fixed);
  // Made only on demand, since a launch has to upload the block for a kernel that takes its
  // address.
  if (const std::optional<std::uint64_t> offset = argument_offset(*value, scalars_.layout))
    return {scalars_.dialect.advance(arguments_.block_address(), out_.number(64, *offset))};
  if (llvm::isa<llvm::AllocaInst>(value))
    return {out_.number(64, private_tag << 32 | (origin + private_offsets_.at(value)))};
  return sees_(block_, llvm::cast<llvm::Instruction>(value)->getParent()) ? results_.at(value)
                                                                          : read(kept_, *value);
}

Parts Translator::constant(llvm::Constant& value) {
  if (auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&value)) {
    if (global->getAddressSpace() == local_space)
      return {out_.word(
          origin + std::stoul(global->getAttribute(offset_attribute).getValueAsString().str()))};
    return {scalars_.dialect.advance(arguments_.tables_address(),
                                     out_.number(64, tables_.offset_of(*global)))};
  }
  if (auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(&value)) {
    const llvm::unique_value instruction(expression->getAsInstruction());
    return translate(*llvm::cast<llvm::Instruction>(instruction.get()));
  }
  Parts parts;
  if (value.getType()->isAggregateType() || value.getType()->isVectorTy()) {
    const auto* lanes = llvm::dyn_cast<llvm::FixedVectorType>(value.getType());
    for (unsigned i = 0; (lanes == nullptr || i < lanes->getNumElements()) &&
                         value.getAggregateElement(i) != nullptr;
         ++i)
      parts.append(constant(*value.getAggregateElement(i)));
    return parts;
  }
  llvm::APInt bits(scalars_.bits_in(value.getType()), 0);
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&value)) bits = integer->getValue();
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&value))
    bits = real->getValue().bitcastToAPInt();
  for (const Leaf& leaf : scalars_.leaves_of(value.getType()))
    parts.push_back(
        scalars_.constant(bits.extractBitsAsZExtValue(leaf.bits, leaf.offset), leaf.type));
  return parts;
}

Parts Translator::translate(llvm::Instruction& instruction) {
  if (llvm::isa<llvm::PHINode>(instruction)) return read(incoming_, instruction);
  if (auto* called = llvm::dyn_cast<llvm::CallBase>(&instruction)) return call(*called);
  if (auto* barrier = llvm::dyn_cast<llvm::FenceInst>(&instruction)) {
    if (barrier->getSyncScopeID() != llvm::SyncScope::SingleThread)
      fence(std::nullopt, scalars_.dialect.device_scope());
    return {};
  }
  if (instruction.mayReadOrWriteMemory()) return access(instruction);
  llvm::SmallVector<Parts, 3> operands;
  for (llvm::Value* operand : instruction.operands()) operands.push_back(parts_of(operand));
  return compute(scalars_, instruction, operands);
}

void Translator::fence(std::optional<spv::Scope> meeting, spv::Scope seen_by) {
  Words operands{out_.word(seen_by), out_.word(scalars_.dialect.fence_semantics())};
  if (meeting) operands.insert(operands.begin(), out_.word(*meeting));
  out_.perform(meeting ? spv::OpControlBarrier : spv::OpMemoryBarrier, operands);
}

Parts Translator::call(llvm::CallBase& call) {
  const llvm::StringRef name = callee_name(call);
  if (name == built_in_call)
    return {scalars_.dialect.built_in(static_cast<spv::BuiltIn>(constant_argument(call, 0)),
                                      constant_argument(call, 1))};
  if (name == opaque_zero_call) return {arguments_.opaque_zero()};
  if (name.starts_with(load_matrix_call))
    return load_matrix(scalars_.dialect, MatrixKind::of(call),
                       address_of(call.getArgOperand(2), llvm::Align(contract::wide_access_bytes)),
                       parts_of(call.getArgOperand(3)).front());
  Words operands;
  for (llvm::Value* argument : call.args()) operands.append(parts_of(argument));
  if (name == multiply_matrices_call)
    return multiply_matrices(out_, constant_argument(call, 0) != 0,
                             Operands(operands).drop_front());
  if (call.getIntrinsicID() == llvm::Intrinsic::ctpop)
    return {scalars_.integer(spv::OpBitCount, 32, operands)};
  if (const llvm::Intrinsic::ID id = call.getIntrinsicID()) {
    if (id == llvm::Intrinsic::ctlz) operands.pop_back();
    return {scalars_.dialect.maths(id, scalars_.type_of(call.getType()), operands)};
  }
  if (name == intrinsic::barrier) {
    fence(spv::ScopeWorkgroup, spv::ScopeWorkgroup);
    return {};
  }

  out_.require(spv::CapabilityGroupNonUniform);
  if (name == intrinsic::subgroup_barrier) {
    // Such a driver takes any barrier for the whole group's, and its lanes meet anyway.
    const bool is_in_step = scalars_.dialect.spec.has(contract::items_in_lanes);
    fence(is_in_step ? std::nullopt : std::optional(spv::ScopeSubgroup), spv::ScopeSubgroup);
    return {};
  }
  operands.insert(operands.begin(), out_.word(spv::ScopeSubgroup));
  if (name == intrinsic::shuffle) {
    out_.require(spv::CapabilityGroupNonUniformShuffle);
    return {scalars_.integer(spv::OpGroupNonUniformShuffle, 32, operands)};
  }
  if (name != intrinsic::ballot) throw std::logic_error("a call of " + name.str() + " is left");
  out_.require(spv::CapabilityGroupNonUniformBallot);
  const Id votes =
      out_.compute(spv::OpGroupNonUniformBallot, out_.vector(out_.integer(32), 4), operands);
  Parts halves;
  Leaves leaves;
  for (unsigned half = 0; 32 * half < scalars_.dialect.spec.subgroup_size; ++half) {
    halves.push_back(scalars_.integer(spv::OpCompositeExtract, 32, {votes, half}));
    leaves.push_back({llvm::Type::getInt32Ty(call.getContext()), 32 * half, 32});
  }
  return scalars_.repack(halves, leaves, scalars_.leaves_of(call.getType()));
}

Address Translator::address_of(llvm::Value* pointer, llvm::Align alignment) {
  const auto space = static_cast<AddressSpace>(pointer->getType()->getPointerAddressSpace());
  // A constant that is added last can become part of the device's instruction.
  llvm::APInt offset(64, 0);
  if (auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(pointer);
      step != nullptr && space != global_space && step->getParent() == block_ &&
      step->accumulateConstantOffset(scalars_.layout, offset) && offset.isSignedIntN(24) &&
      llvm::isAligned(alignment, offset.getZExtValue()))
    return {space, parts_of(step->getPointerOperand()).front(),
            static_cast<std::int32_t>(offset.getSExtValue())};
  return {space, parts_of(pointer).front()};
}

Parts Translator::access(llvm::Instruction& instruction) {
  auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
  const std::optional<std::uint64_t> in_block =
      load != nullptr ? argument_offset(*load->getPointerOperand(), scalars_.layout) : std::nullopt;
  if (in_block)
    if (std::optional<Parts> words =
            arguments_.load(static_cast<std::uint32_t>(*in_block), load->getType()))
      return *words;

  const Access access = accesses_of(instruction).front();
  Address address = address_of(access.address->get(), alignment_of(access));
  // lavapipe runs some code that no lane has reached, and masks only the loads whose address
  // varies.
  if (load != nullptr && !in_block && address.space == global_space &&
      scalars_.dialect.spec.has(contract::items_in_lanes))
    address.base = in_each_lane(address.base);
  llvm::SmallVector<Parts, 2> values;
  for (llvm::Use& operand : instruction.operands())
    if (&operand != access.address) values.push_back(parts_of(operand.get()));
  if (instruction.isAtomic()) return memory_.atomic(instruction, address, values);

  const bool alone = !synchronises_ || address.space == private_space ||
                     instruction.hasMetadata(llvm::LLVMContext::MD_invariant_load);
  const Sharing sharing = instruction.isVolatile() ? Sharing::at_once
                          : alone                  ? Sharing::nobody
                                                   : Sharing::after_fences;
  if (load != nullptr) return memory_.load(address, load->getType(), load->getAlign(), sharing);
  memory_.store(address, values.front(), instruction.getOperand(0)->getType(), alignment_of(access),
                sharing);
  return {};
}

Id Translator::in_each_lane(Id global_pointer) {
  const Id lane = scalars_.dialect.built_in(spv::BuiltInSubgroupLocalInvocationId, 0);
  const Id zero = scalars_.integer(spv::OpBitwiseAnd, 32, {lane, arguments_.opaque_zero()});
  return scalars_.dialect.advance(global_pointer, scalars_.resize(zero, 32, 64));
}

const Parts& Translator::variables_for(Variables& variables, const llvm::Value& value) {
  const auto [entry, is_new] = variables.try_emplace(&value);
  if (is_new)
    for (const Leaf& leaf : scalars_.leaves_of(value.getType()))
      entry->second.push_back(out_.variable(scalars_.type_of(leaf.type)));
  return entry->second;
}

Parts Translator::read(Variables& variables, const llvm::Value& value) {
  Parts parts;
  for (const auto& [variable, leaf] :
       llvm::zip_equal(variables_for(variables, value), scalars_.leaves_of(value.getType())))
    parts.push_back(out_.compute(spv::OpLoad, scalars_.type_of(leaf.type), {variable}));
  return parts;
}

void Translator::write(Variables& variables, const llvm::Value& value, const Parts& parts) {
  for (const auto& [variable, part] : llvm::zip_equal(variables_for(variables, value), parts))
    out_.perform(spv::OpStore, {variable, part});
}

} // namespace weft::detail::compiler::spirv
