#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Instructions.h>

#include <cmath>
#include <functional>

namespace weft::detail::compiler {

/// How an integer or an address changes from one index to the next. It is a guess, which takes it
/// that nothing overflows, so it may decide what pays but never what is legal.
struct Step {
  /// A `strided` step is the same at every index, but only the launch knows it.
  enum class Kind : std::uint8_t { constant, strided, irregular };

  Kind kind = Kind::constant;
  double size = 0;    ///< In a `strided` one, each unknown factor counts as a long row.
  bool jumps = false; ///< It is clamped or wraps round somewhere.

  Step operator+(const Step& other) const {
    return {std::max(kind, other.kind), size + other.size, jumps || other.jumps};
  }
  Step operator*(double factor) const { return {kind, size * factor, jumps}; }

  bool is_none() const { return kind == Kind::constant && size == 0; }
  /// Whether it moves, but by no more than `most`.
  bool is_within(double most) const {
    return kind == Kind::constant && size != 0 && std::abs(size) <= most;
  }
};

class Steps {
public:
  /// Gives the step of an index, or of a value that does not depend on it. Otherwise nothing.
  using Given = std::function<std::optional<Step>(llvm::Value*)>;

  explicit Steps(Given given) : given_(std::move(given)) {}

  Step of(llvm::Value* value);

private:
  Step compute(llvm::Instruction& instruction);
  Step of_arithmetic(llvm::BinaryOperator& operation);
  Step of_address(llvm::GetElementPtrInst& address);
  Step widest_of(llvm::User::op_range choices);

  Given given_;
  llvm::DenseMap<llvm::Value*, Step> known_;
};

} // namespace weft::detail::compiler
