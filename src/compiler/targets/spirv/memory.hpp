/// Loads, stores and atomics of any type and alignment, through the views that a dialect has.
#pragma once

#include "compiler/targets/spirv/arguments.hpp"

namespace weft::detail::compiler::spirv {

class Memory {
public:
  Memory(Scalars& scalars, Arguments& arguments)
      : scalars_(scalars), arguments_(arguments), dialect_(scalars.dialect), out_(scalars.out) {}

  Parts load(const Address& address, llvm::Type* type, llvm::Align alignment, Sharing sharing);
  void store(const Address& address, const Parts& value, llvm::Type* type, llvm::Align alignment,
             Sharing sharing);

  /// A relaxed atomic that `expand_atomics` has left. `values` are those that follow its pointer.
  Parts atomic(const llvm::Instruction& instruction, const Address& address,
               llvm::ArrayRef<Parts> values);

private:
  struct Piece {
    Cell cell;
    unsigned offset;
  };

  std::vector<Piece> cut(AddressSpace space, llvm::Type* type, llvm::Align alignment) const;
  Leaves leaves_of(llvm::ArrayRef<Piece> pieces, llvm::LLVMContext& context) const;
  Id read(const Address& address, Cell cell, Sharing sharing);
  void write(const Address& address, Cell cell, Id value, Sharing sharing);
  /// The same word, but a shader's driver cannot tell that it holds only 8 or 16 bits.
  Id hide_width(Id value);
  /// The word that holds the byte at `address`, and the bits below that byte.
  std::pair<Address, Id> word_around(const Address& address);
  Id relaxed(spv::Op op, const Address& address, Cell cell, Operands values);

  Scalars& scalars_;
  Arguments& arguments_;
  Dialect& dialect_;
  Writer& out_;
};

} // namespace weft::detail::compiler::spirv
