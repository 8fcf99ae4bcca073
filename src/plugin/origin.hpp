/// Tells the user's code from that of libraries, and names things as the user would.
#pragma once

#include <clang/AST/DeclCXX.h>

#include <string>

namespace weft::detail::plugin {

class Origins {
public:
  /// `entry` is `kernel_entry`, whose place shows where Weft's headers are. A file may lack it.
  explicit Origins(const clang::Decl* entry);

  /// Whether one of Weft's headers declares it. A user may write in namespace `weft` too.
  bool is_wefts(const clang::Decl& decl) const;

  /// Whether it is one of Weft's own closures, or a part of one, which users never see.
  bool is_wrapper(const clang::CXXRecordDecl& record) const;

private:
  std::string header_folder_;
};

/// Whether it is anywhere inside namespace `std`.
bool is_standard(const clang::Decl& decl);

/// The template arguments of `record` if it is a `weft::detail::NAME<...>`, and otherwise none.
llvm::ArrayRef<clang::TemplateArgument> arguments_if_detail(const clang::CXXRecordDecl& record,
                                                            llvm::StringRef name);

/// Such as "std::vector<double>".
std::string readable_type(clang::QualType type, const clang::ASTContext& context);

/// The function that holds a lambda, or the type of any other function object.
std::string kernel_name(const clang::CXXRecordDecl& body);

} // namespace weft::detail::plugin
