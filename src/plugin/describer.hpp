/// Describes closures and global variables, and the objects that they lead to.
#pragma once

#include "contract/record.hpp"
#include "plugin/annotations.hpp"
#include "plugin/origin.hpp"

#include <deque>

namespace weft::detail::plugin {

class Describer {
public:
  Describer(clang::ASTContext& context, const Origins& origins)
      : context_(context), origins_(origins) {}

  /// The closure's size fits 32 bits. The kernel is named after the user's lambda, even where Weft
  /// has wrapped it.
  contract::Description describe(const clang::CXXRecordDecl& closure);

  /// Leaves out the variables whose type in the IR says enough. `callees` are as `has_receiver`
  /// wants them.
  Variables describe(llvm::ArrayRef<const clang::VarDecl*> variables,
                     llvm::ArrayRef<const clang::CXXMethodDecl*> callees);

  /// Whether it is called through a pointer, on an object whose type its caller does not know: a
  /// virtual function, or what a `std::function` calls its function object through.
  static bool has_receiver(const clang::CXXMethodDecl& method);

private:
  struct Known {
    clang::QualType type;
    std::optional<contract::Layout> layout; ///< Made when it is first needed.
  };

  std::uint32_t number_of(clang::QualType type);
  std::uint32_t number_of_receiver(const clang::CXXMethodDecl& callee);
  const contract::Layout& layout(std::uint32_t number);
  contract::Layout make_layout(clang::QualType type);

  clang::ASTContext& context_;
  const Origins& origins_;
  llvm::DenseMap<const clang::Type*, std::uint32_t> numbers_;
  std::deque<Known> known_;
};

} // namespace weft::detail::plugin
