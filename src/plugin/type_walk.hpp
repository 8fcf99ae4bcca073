/// Reads from a type what the IR no longer tells: where its pointers and tables are.
#pragma once

#include "contract/layout.hpp"
#include "plugin/origin.hpp"

namespace weft::detail::plugin {

/// Gives the `CapturedPointer::target` for a pointer to a type.
using TargetOf = llvm::function_ref<std::uint32_t(clang::QualType)>;

struct WalkedType {
  std::vector<contract::CapturedPointer> pointers;
  std::vector<contract::ByteRange> tables;
  /// The first class in a `Bits` that is neither Weft's nor the standard's, if there is one.
  const clang::CXXRecordDecl* wrapped = nullptr;
};

/// Its size fits 32 bits. Pointers are named after the user's captures.
WalkedType walk_closure(const clang::CXXRecordDecl& closure, const Origins& origins,
                        TargetOf target_of);

/// Virtual bases are left out, since a pointer does not tell where they are. The walk stops soon
/// after `most_pointers`.
WalkedType walk_object(clang::QualType type, const clang::ASTContext& context,
                       const Origins& origins, TargetOf target_of, std::size_t most_pointers);

} // namespace weft::detail::plugin
