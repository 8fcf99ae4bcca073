#include "plugin/describer.hpp"

#include "plugin/layouts.hpp"
#include "plugin/type_walk.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/CXXInheritance.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Mangle.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/Support/Path.h>

#include <algorithm>

namespace weft::detail::plugin {
namespace {

std::uint32_t bytes_in(clang::CharUnits size) {
  return static_cast<std::uint32_t>(size.getQuantity());
}

struct Derived {
  clang::QualType type;
  std::uint32_t base_offset = 0;
};

/// `Base<Derived>` casts its `this` to `Derived`, and reads the members of that.
std::optional<Derived> derived_named_by(clang::QualType type, const clang::ASTContext& context) {
  const auto* base =
      llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  if (base == nullptr) return std::nullopt;
  for (const clang::TemplateArgument& argument : base->getTemplateArgs().asArray()) {
    if (argument.getKind() != clang::TemplateArgument::Type) continue;
    const clang::CXXRecordDecl* derived = argument.getAsType()->getAsCXXRecordDecl();
    clang::CXXBasePaths paths;
    if (derived == nullptr || !derived->hasDefinition() || !derived->isDerivedFrom(base, paths) ||
        paths.getDetectedVirtual() != nullptr || std::next(paths.begin()) != paths.end())
      continue;
    Derived found{argument.getAsType()};
    for (const clang::CXXBasePathElement& step : paths.front())
      found.base_offset +=
          bytes_in(context.getASTRecordLayout(step.Class)
                       .getBaseClassOffset(step.Base->getType()->getAsCXXRecordDecl()));
    return found;
  }
  return std::nullopt;
}

void add_members(const clang::CXXRecordDecl& record, std::uint32_t start,
                 std::vector<contract::Member>& members) {
  const clang::ASTContext& context = record.getASTContext();
  const clang::ASTRecordLayout& layout = context.getASTRecordLayout(&record);
  for (const clang::CXXBaseSpecifier& specifier : record.bases())
    if (const auto* base = specifier.getType()->getAsCXXRecordDecl(); !specifier.isVirtual())
      add_members(*base, start + bytes_in(layout.getBaseClassOffset(base)), members);
  for (const clang::FieldDecl* field : record.fields())
    members.push_back({start + bytes_in(context.toCharUnitsFromBits(static_cast<std::int64_t>(
                                   layout.getFieldOffset(field->getFieldIndex())))),
                       field->getName().str()});
}

/// Clang numbers namesakes in the order that it emits them, which is not known here.
bool is_numbered_late(const clang::VarDecl& variable) {
  return variable.isStaticLocal() && !variable.isExternallyVisible();
}

/// Likewise it numbers a file's own lambdas. A function whose symbol names one gets a label.
std::string symbol_or_label(const clang::FunctionDecl& function, clang::ASTNameGenerator& symbols) {
  std::string symbol = symbols.getName(&function);
  if (!llvm::StringRef(symbol).contains("$_")) return symbol;
  const std::string label =
      std::string(label_prefix) + symbol + '@' + std::to_string(function.getID());
  const_cast<clang::FunctionDecl&>(function).addAttr(clang::AnnotateAttr::CreateImplicit(
      function.getASTContext(), std::string(annotation_prefix) + label, nullptr, 0));
  return label;
}

} // namespace

contract::Description Describer::describe(const clang::CXXRecordDecl& closure) {
  WalkedType walked =
      walk_closure(closure, origins_, [&](clang::QualType type) { return number_of(type); });
  const bool unwrap = origins_.is_wefts(closure) && walked.wrapped != nullptr;
  const clang::CXXRecordDecl& body = unwrap ? *walked.wrapped : closure;
  const clang::PresumedLoc place = context_.getSourceManager().getPresumedLoc(body.getLocation());
  const clang::TypeInfoChars whole =
      context_.getTypeInfoInChars(context_.getCanonicalTagType(&closure));
  contract::Description description{
      .name = kernel_name(body),
      .file = place.isValid() ? llvm::sys::path::filename(place.getFilename()).str() : "",
      .line = place.isValid() ? place.getLine() : 0,
      .closure_size = bytes_in(whole.Width),
      .closure_alignment = bytes_in(whole.Align),
      .pointers = std::move(walked.pointers),
      .tables = std::move(walked.tables)};

  std::vector<std::uint32_t*> targets;
  targets.reserve(description.pointers.size());
  for (contract::CapturedPointer& pointer : description.pointers)
    targets.push_back(&pointer.target);
  description.layouts =
      select_layouts(targets, [&](std::uint32_t number) -> auto& { return layout(number); });
  return description;
}

bool Describer::has_receiver(const clang::CXXMethodDecl& method) {
  if (method.isTemplated() || llvm::isa<clang::CXXDestructorDecl>(method)) return false;
  if (!is_standard(method)) return method.isVirtual();
  return method.getIdentifier() != nullptr && method.getName() == "_M_invoke" &&
         method.getParent()->getName() == "_Function_handler";
}

std::uint32_t Describer::number_of_receiver(const clang::CXXMethodDecl& callee) {
  if (callee.isVirtual()) return number_of(context_.getCanonicalTagType(callee.getParent()));
  const clang::QualType object =
      llvm::cast<clang::ClassTemplateSpecializationDecl>(callee.getParent())
          ->getTemplateArgs()[1]
          .getAsType();
  // libstdc++ keeps a small and trivial one in place, and a pointer to any other.
  const clang::TypeInfoChars size = context_.getTypeInfoInChars(object);
  const bool is_in_place = object.isTriviallyCopyableType(context_) &&
                           size.Width.getQuantity() <= 16 && size.Align.getQuantity() <= 8;
  return number_of(is_in_place ? object : context_.getPointerType(object));
}

Variables Describer::describe(llvm::ArrayRef<const clang::VarDecl*> variables,
                              llvm::ArrayRef<const clang::CXXMethodDecl*> callees) {
  llvm::StringMap<int> namesakes;
  for (const clang::VarDecl* variable : variables)
    if (is_numbered_late(*variable)) ++namesakes[variable->getName()];

  Variables described;
  clang::ASTNameGenerator symbols(context_);
  for (const clang::VarDecl* variable : variables) {
    variable = variable->getMostRecentDecl();
    if (variable->getType()->isArithmeticType() || variable->isConstexpr() ||
        (is_numbered_late(*variable) && namesakes[variable->getName()] > 1) ||
        is_standard(*variable))
      continue;
    described.variables.push_back({symbols.getName(variable), number_of(variable->getType())});
  }
  for (const clang::CXXMethodDecl* callee : callees)
    if (const clang::FunctionDecl* definition = callee->getDefinition())
      described.variables.push_back(
          {symbol_or_label(*definition, symbols), number_of_receiver(*callee)});
  std::vector<std::uint32_t*> targets;
  targets.reserve(described.variables.size());
  for (Variables::Variable& variable : described.variables) targets.push_back(&variable.layout);
  described.layouts =
      select_layouts(targets, [&](std::uint32_t number) -> auto& { return layout(number); });
  return described;
}

std::uint32_t Describer::number_of(clang::QualType type) {
  type = type.getCanonicalType().getUnqualifiedType();
  if (type->isIncompleteType() || type->isFunctionType() || type->isVariablyModifiedType() ||
      type->isDependentType() || type->isUndeducedType() || type->isSizelessType())
    return contract::none;
  const auto [place, is_new] = numbers_.try_emplace(type.getTypePtr(), known_.size());
  if (is_new) known_.push_back({type, {}});
  return place->second;
}

const contract::Layout& Describer::layout(std::uint32_t number) {
  Known& known = known_[number];
  if (!known.layout) known.layout = make_layout(known.type);
  return *known.layout;
}

contract::Layout Describer::make_layout(clang::QualType type) {
  const Derived object = derived_named_by(type, context_).value_or(Derived{type});
  clang::TypeInfoChars whole = context_.getTypeInfoInChars(object.type);
  const clang::CXXRecordDecl* record = object.type->getAsCXXRecordDecl();
  if (record != nullptr && record->getNumVBases() > 0)
    whole.Width = context_.getASTRecordLayout(record).getNonVirtualSize();
  if (whole.Width.getQuantity() > largest_object) return {};

  WalkedType walked = walk_object(
      object.type, context_, origins_, [&](clang::QualType next) { return number_of(next); },
      most_pointers_in_object);
  if (walked.pointers.size() > most_pointers_in_object) return {};
  contract::Layout made{bytes_in(whole.Width),      bytes_in(whole.Align),    object.base_offset,
                        std::move(walked.pointers), std::move(walked.tables), {}};
  if (record != nullptr && !is_standard(*record) && !origins_.is_wefts(*record))
    add_members(*record, 0, made.members);
  std::ranges::sort(made.members, {}, [](const auto& it) { return std::tie(it.offset, it.name); });
  return made;
}

} // namespace weft::detail::plugin
