/// What a kernel does with one object that a captured pointer leads to.
#pragma once

#include "compiler/analysis/accesses.hpp"
#include "compiler/refusal.hpp"
#include "contract/plan.hpp"

#include <llvm/IR/Function.h>

namespace weft::detail::compiler {

/// The most that a launch copies from the host, beyond its closure.
inline constexpr std::uint32_t max_host_bytes = 1 << 20;

/// The values in a kernel that are loads of one captured pointer.
class Roots {
public:
  Roots(llvm::Function& body, const contract::CapturedPointer& pointer);

  llvm::ArrayRef<llvm::Value*> values() const { return values_; }
  /// How far past the pointer `address` is, if that is a constant.
  std::optional<std::int64_t> distance_to(const llvm::Value& address) const;

private:
  std::vector<llvm::Value*> values_;
  const llvm::DataLayout* sizes_;
};

/// Offsets count from the start of the object's `Layout`.
struct ObjectReads {
  std::vector<Access> accesses;
  std::vector<contract::ByteRange> fixed; ///< What is read at constant offsets.
  contract::ByteRange spread;             ///< Covers all that is read otherwise.
  bool leaves_tables = false;             ///< Some of `spread` is not indexed as a built-in array.
  bool by_every_item = false;
  std::string place; ///< Of the first access.

  /// The pointer may be to an array of such objects, so a copy of one will not do.
  bool is_indexed = false;
  std::optional<Problem> problem; ///< Any other reason why a copy will not do.
};

ObjectReads find_reads(llvm::Function& body, const Roots& roots,
                       const contract::CapturedPointer& pointer, const contract::Layout& layout);

/// What the user calls a part of the object. `rest` is a name from its `Layout`.
std::string name_within(const contract::CapturedPointer& pointer, llvm::StringRef rest);

} // namespace weft::detail::compiler
