#pragma once

#include "contract/plan.hpp"

#include <llvm/IR/Instructions.h>

#include <map>

namespace weft::detail::compiler {

/// An address as a captured pointer, plus a function that is affine in the loop's indices, and
/// whose coefficients are polynomials in the captures.
struct AffineAddress {
  std::uint32_t pointer = 0; ///< Its place in `Description::pointers`.
  /// All but `low` and `high`.
  contract::Footprint footprint;
  std::int64_t offset = 0; ///< From the cell.
  /// In a kernel that visits, the `weft_visit` of axis 0 whose indices these are.
  llvm::CallBase* visit = nullptr;
};

/// The calls of `weft_visit` that end with `innermost`, by axis. Null where there is no such axis.
std::array<llvm::CallBase*, 3> visits_of(llvm::CallBase& innermost);

/// Finds affine addresses in a flattened kernel, whose first parameter is the closure. The indices
/// are its other parameters, or what `weft_visit` gives if it has that.
///
/// It follows arithmetic of under 64 bits only where to wrap would be undefined.
class AffineAddresses {
public:
  AffineAddresses(llvm::Function& body, const contract::Description& description);

  std::optional<AffineAddress> of(llvm::Value* address);

private:
  /// A product of captures, and perhaps of one index.
  struct Term {
    std::vector<contract::Factor> factors{};
    llvm::Value* index = nullptr;

    auto operator<=>(const Term&) const = default;
  };
  struct Sum {
    std::map<Term, std::uint64_t> terms{};
    bool assumes_narrow = false;

    static Sum constant(std::uint64_t value);
    bool has_index() const;
    void add(const Sum& other, std::uint64_t times);
    std::optional<Sum> times(const Sum& other) const;
  };

  std::optional<std::uint32_t> place_in_closure(const llvm::Value* value) const;
  /// The integer, extended to 64 bits with or without its sign.
  std::optional<Sum> sum_of(llvm::Value* value, bool is_signed);
  std::optional<Sum> work_out(llvm::Value* value, bool is_signed);
  std::optional<Sum> combine(llvm::BinaryOperator& operation, bool is_signed);
  bool add_step(llvm::GetElementPtrInst& step, const contract::CapturedPointer& pointer, Sum& sum,
                std::uint8_t& free_dims);
  bool sort_terms(const Sum& sum, AffineAddress& address) const;

  llvm::Function* body_;
  const contract::Description* description_;
  bool visits_;
  int depth_ = 0;
  std::map<std::pair<llvm::Value*, bool>, std::optional<Sum>> known_;
};

} // namespace weft::detail::compiler
