#include "plugin/origin.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

namespace weft::detail::plugin {
namespace {

llvm::StringRef path_of(const clang::Decl& decl) {
  const clang::PresumedLoc place =
      decl.getASTContext().getSourceManager().getPresumedLoc(decl.getLocation());
  return place.isValid() ? place.getFilename() : "";
}

/// Whether the namespaces around `decl`, from the outermost, start with `names`.
bool is_inside(const clang::Decl& decl, llvm::ArrayRef<llvm::StringRef> names) {
  llvm::SmallVector<llvm::StringRef> around;
  for (const auto* scope = decl.getDeclContext(); scope != nullptr; scope = scope->getParent())
    if (const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(scope))
      around.insert(around.begin(), space->getName());
  return llvm::ArrayRef(around).take_front(names.size()) == names;
}

/// With its classes and namespaces, but no template arguments.
std::string scoped_name(const clang::NamedDecl& decl) {
  const auto* parent = llvm::dyn_cast<clang::NamedDecl>(decl.getDeclContext());
  std::string own = decl.getNameAsString();
  if (llvm::isa<clang::CXXConstructorDecl>(decl)) own = parent->getNameAsString();
  if (parent == nullptr || llvm::isa<clang::FunctionDecl>(parent)) return own;
  const std::string outer = scoped_name(*parent);
  return outer.empty() || own.empty() ? outer + own : outer + "::" + own;
}

} // namespace

Origins::Origins(const clang::Decl* entry) {
  using llvm::sys::path::parent_path;
  if (entry != nullptr) header_folder_ = parent_path(parent_path(path_of(*entry))).str() + '/';
}

bool Origins::is_wefts(const clang::Decl& decl) const {
  return is_inside(decl, {"weft"}) && path_of(decl).starts_with(header_folder_);
}

bool Origins::is_wrapper(const clang::CXXRecordDecl& record) const {
  return is_wefts(record) && (record.isLambda() || is_inside(record, {"weft", "detail"}));
}

bool is_standard(const clang::Decl& decl) { return is_inside(decl, {"std"}); }

llvm::ArrayRef<clang::TemplateArgument> arguments_if_detail(const clang::CXXRecordDecl& record,
                                                            llvm::StringRef name) {
  const auto* instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&record);
  if (instance == nullptr || instance->getName() != name ||
      scoped_name(*instance) != "weft::detail::" + name.str())
    return {};
  return instance->getTemplateArgs().asArray();
}

std::string readable_type(clang::QualType type, const clang::ASTContext& context) {
  clang::PrintingPolicy policy(context.getLangOpts());
  policy.AnonymousTagLocations = false;
  policy.SuppressUnwrittenScope = true;
  std::string text = type.getCanonicalType().getUnqualifiedType().getAsString(policy);
  constexpr std::string_view spelled_out = "std::basic_string<char>";
  for (auto at = text.find(spelled_out); at != std::string::npos; at = text.find(spelled_out, at))
    text.replace(at, spelled_out.size(), "std::string");
  return text;
}

std::string kernel_name(const clang::CXXRecordDecl& body) {
  if (!body.isLambda()) {
    const std::string name = scoped_name(body);
    return body.getIdentifier() != nullptr ? name : "function object";
  }
  for (const auto* scope = body.getDeclContext(); scope != nullptr; scope = scope->getParent()) {
    const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(scope);
    if (method != nullptr && method->getParent()->isLambda()) continue;
    if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(scope))
      return scoped_name(*function);
  }
  return "lambda";
}

} // namespace weft::detail::plugin
