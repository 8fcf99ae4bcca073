#include "compiler/targets/spirv/memory.hpp"

#include "compiler/refusal.hpp"

#include <bit>

namespace weft::detail::compiler::spirv {

namespace {

constexpr Cell word{};

spv::Op operation_of(const llvm::AtomicRMWInst& update) {
  using llvm::AtomicRMWInst;
  static const std::map<AtomicRMWInst::BinOp, spv::Op> operations{
      {AtomicRMWInst::Xchg, spv::OpAtomicExchange}, {AtomicRMWInst::Add, spv::OpAtomicIAdd},
      {AtomicRMWInst::Sub, spv::OpAtomicISub},      {AtomicRMWInst::And, spv::OpAtomicAnd},
      {AtomicRMWInst::Or, spv::OpAtomicOr},         {AtomicRMWInst::Xor, spv::OpAtomicXor},
      {AtomicRMWInst::Min, spv::OpAtomicSMin},      {AtomicRMWInst::Max, spv::OpAtomicSMax},
      {AtomicRMWInst::UMin, spv::OpAtomicUMin},     {AtomicRMWInst::UMax, spv::OpAtomicUMax},
      {AtomicRMWInst::FAdd, spv::OpAtomicFAddEXT}};
  return operations.at(update.getOperation());
}

} // namespace

std::vector<Memory::Piece> Memory::cut(AddressSpace space, llvm::Type* type,
                                       llvm::Align alignment) const {
  const Leaves leaves = scalars_.leaves_of(type);
  const auto all = [&](auto&& holds) { return llvm::all_of(leaves, holds); };
  const unsigned widest = all([](const Leaf& leaf) { return leaf.bits == 64; }) ? 8 : 4;
  const bool reals =
      all([&](const Leaf& leaf) { return scalars_.is_real(leaf.type) && leaf.bits == 8 * widest; });

  std::vector<Piece> pieces;
  const unsigned size = scalars_.layout.getTypeStoreSize(type);
  for (unsigned offset = 0; offset < size; offset += pieces.back().cell.size()) {
    const auto room = static_cast<unsigned>(std::min<std::uint64_t>(
        {std::bit_floor(size - offset), llvm::commonAlignment(alignment, offset).value(),
         contract::wide_access_bytes}));
    const unsigned unit = std::min(room, widest);
    Cell cell{std::min(unit, 4U)};
    for (const Cell better : {Cell{cell.bytes, room / cell.bytes}, Cell{unit, room / unit},
                              Cell{unit, room / unit, reals && unit == widest}})
      if (dialect_.has_view(space, better)) cell = better;
    pieces.push_back({cell, offset});
  }
  return pieces;
}

Leaves Memory::leaves_of(llvm::ArrayRef<Piece> pieces, llvm::LLVMContext& context) const {
  Leaves leaves;
  for (const auto& [cell, offset] : pieces) {
    llvm::Type* type = !cell.is_real     ? llvm::IntegerType::get(context, 8 * cell.bytes)
                       : cell.bytes == 4 ? llvm::Type::getFloatTy(context)
                                         : llvm::Type::getDoubleTy(context);
    for (unsigned lane = 0; lane < cell.count; ++lane)
      leaves.push_back({type, 8 * (offset + lane * cell.bytes), 8 * cell.bytes});
  }
  return leaves;
}

Parts Memory::load(const Address& address, llvm::Type* type, llvm::Align alignment,
                   Sharing sharing) {
  const std::vector<Piece> pieces = cut(address.space, type, alignment);
  Parts parts;
  for (const auto& [cell, offset] : pieces) {
    const Id value = read(address + offset, cell, sharing);
    for (unsigned lane = 0; lane < cell.count; ++lane)
      parts.push_back(cell.count == 1 ? value
                                      : out_.compute(spv::OpCompositeExtract,
                                                     Cell{cell.bytes, 1, cell.is_real}.type(out_),
                                                     {value, lane}));
  }
  return scalars_.repack(parts, leaves_of(pieces, type->getContext()), scalars_.leaves_of(type));
}

void Memory::store(const Address& address, const Parts& value, llvm::Type* type,
                   llvm::Align alignment, Sharing sharing) {
  const std::vector<Piece> pieces = cut(address.space, type, alignment);
  const Parts parts =
      scalars_.repack(value, scalars_.leaves_of(type), leaves_of(pieces, type->getContext()));
  Operands rest = parts;
  for (const auto& [cell, offset] : pieces) {
    write(address + offset, cell,
          cell.count == 1 ? rest.front()
                          : out_.compute(spv::OpCompositeConstruct, cell.type(out_),
                                         rest.take_front(cell.count)),
          sharing);
    rest = rest.drop_front(cell.count);
  }
}

std::pair<Address, Id> Memory::word_around(const Address& address) {
  const bool global = address.space == global_space;
  const unsigned bits = global ? 64 : 32;
  const Id byte = scalars_.integer(spv::OpIAdd, bits,
                                   {global ? dialect_.address_of(address.base) : address.base,
                                    scalars_.number(bits, address.offset)});
  const Id start =
      scalars_.integer(spv::OpBitwiseAnd, bits, {byte, scalars_.number(bits, ~std::uint64_t{3})});
  const Id within = scalars_.mask(scalars_.resize(byte, bits, 32), 2);
  return {{address.space, global ? dialect_.global_pointer(start) : start},
          scalars_.integer(spv::OpIMul, 32, {within, out_.word(8)})};
}

// NVIDIA's Vulkan driver 580 would compute in that width, where it forgets to wrap a negation, and
// counts the bits of an extended sign. It cannot narrow a shift of what may be negative.
Id Memory::hide_width(Id value) {
  if (!dialect_.is_shader()) return value;
  const Id zero = arguments_.opaque_zero();
  return scalars_.integer(spv::OpShiftRightLogical, 32,
                          {scalars_.integer(spv::OpISub, 32, {value, zero}), zero});
}

Id Memory::read(const Address& address, Cell cell, Sharing sharing) {
  if (!dialect_.has_view(address.space, cell)) {
    const auto [around, shift] = word_around(address);
    return scalars_.mask(
        scalars_.integer(spv::OpShiftRightLogical, 32, {read(around, word, sharing), shift}),
        8 * cell.bytes);
  }
  Words operands{dialect_.view(address, cell)};
  operands.append(dialect_.access_operands(address.space, cell, sharing, false));
  const Id value = out_.compute(spv::OpLoad, cell.type(out_), operands);
  return cell.bytes < 4 ? hide_width(scalars_.integer(spv::OpUConvert, 32, {value})) : value;
}

void Memory::write(const Address& address, Cell cell, Id value, Sharing sharing) {
  if (dialect_.has_view(address.space, cell)) {
    if (cell.bytes < 4) value = out_.compute(spv::OpUConvert, cell.type(out_), {hide_width(value)});
    Words operands{dialect_.view(address, cell), value};
    operands.append(dialect_.access_operands(address.space, cell, sharing, true));
    return out_.perform(spv::OpStore, operands);
  }
  const auto [around, shift] = word_around(address);
  const auto placed = [&](Id bits) {
    return scalars_.integer(spv::OpShiftLeftLogical, 32, {bits, shift});
  };
  const Id others =
      scalars_.integer(spv::OpNot, 32, {placed(out_.word((1U << 8 * cell.bytes) - 1))});
  if (address.space == private_space) {
    const Id kept = scalars_.integer(spv::OpBitwiseAnd, 32, {read(around, word, sharing), others});
    return write(around, word, scalars_.integer(spv::OpBitwiseOr, 32, {kept, placed(value)}),
                 sharing);
  }
  // Other items may be writing the rest of the word. Items that write the same value never undo it.
  relaxed(spv::OpAtomicAnd, around, word,
          {scalars_.integer(spv::OpBitwiseOr, 32, {others, placed(value)})});
  relaxed(spv::OpAtomicOr, around, word, {placed(value)});
}

Id Memory::relaxed(spv::Op op, const Address& address, Cell cell, Operands values) {
  const bool local = address.space == local_space;
  if (cell.bytes == 8) {
    if (!dialect_.spec.has(local ? contract::local_atomics64 : contract::atomics64))
      throw Refusal({.what = "it uses an atomic of 8 bytes in memory where this device has none"});
    out_.require(spv::CapabilityInt64Atomics);
  }
  if (cell.is_real)
    out_.require(cell.bytes == 4 ? spv::CapabilityAtomicFloat32AddEXT
                                 : spv::CapabilityAtomicFloat64AddEXT,
                 "SPV_EXT_shader_atomic_float_add");
  Words operands{dialect_.view(address, cell),
                 out_.word(local ? spv::ScopeWorkgroup : dialect_.device_scope()), out_.word(0)};
  if (op == spv::OpAtomicCompareExchange) operands.push_back(out_.word(0));
  llvm::append_range(operands, values);
  if (op != spv::OpAtomicStore) return out_.compute(op, cell.type(out_), operands);
  out_.perform(op, operands);
  return 0;
}

Parts Memory::atomic(const llvm::Instruction& instruction, const Address& address,
                     llvm::ArrayRef<Parts> values) {
  const bool stores = llvm::isa<llvm::StoreInst>(instruction);
  llvm::Type* type =
      values.empty() ? instruction.getType() : instruction.getOperand(stores ? 0 : 1)->getType();
  const Cell cell{scalars_.bits_in(type) / 8};
  const auto bits = [&](unsigned position) {
    return scalars_.to_bits(values[position].front(), type);
  };
  if (values.empty())
    return {scalars_.from_bits(relaxed(spv::OpAtomicLoad, address, cell, {}), type)};
  if (stores) {
    relaxed(spv::OpAtomicStore, address, cell, {bits(0)});
    return {};
  }
  if (const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
    if (update->isFloatingPointOperation())
      return {relaxed(operation_of(*update), address, {cell.bytes, 1, true}, values[0])};
    return {scalars_.from_bits(relaxed(operation_of(*update), address, cell, {bits(0)}), type)};
  }
  const Id expected = bits(0);
  const Id old = relaxed(spv::OpAtomicCompareExchange, address, cell, {bits(1), expected});
  return {scalars_.from_bits(old, type),
          out_.compute(spv::OpIEqual, out_.boolean(), {old, expected})};
}

} // namespace weft::detail::compiler::spirv
