/// The half of the plugin that sees the source (`-fplugin`). It describes kernels and variables
/// for the pass.

#include "plugin/annotations.hpp"
#include "plugin/describer.hpp"
#include "support/serial.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTMutationListener.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <llvm/ADT/SetVector.h>

#include <limits>

namespace weft::detail::plugin {
namespace {

template <class Found> Found* look_up(const clang::DeclContext* scope, llvm::StringRef name) {
  if (scope == nullptr) return nullptr;
  return scope->lookup(&scope->getParentASTContext().Idents.get(name)).find_first<Found>();
}

bool is_described(const clang::FunctionDecl& entry) {
  return llvm::any_of(entry.specific_attrs<clang::AnnotateAttr>(), [](const auto* attribute) {
    return attribute->getAnnotation().starts_with(annotation_prefix);
  });
}

void attach_description(clang::FunctionDecl& entry, Describer& describer) {
  clang::ASTContext& context = entry.getASTContext();
  const clang::QualType type = entry.getTemplateSpecializationArgs()->get(0).getAsType();
  const clang::CXXRecordDecl* closure = type->getAsCXXRecordDecl();
  if (closure == nullptr || !closure->hasDefinition()) return;

  if (context.getTypeSizeInChars(type).getQuantity() > std::numeric_limits<std::uint32_t>::max()) {
    clang::DiagnosticsEngine& diagnostics = context.getDiagnostics();
    diagnostics.Report(closure->getLocation(),
                       diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error,
                                                   "weft: this kernel captures 4 GiB or more. Put "
                                                   "the data in an Array, and capture that"));
    return;
  }
  // Each launch ends its closure twice, once for an exception. A function for that, to optimise and
  // emit, would cost a build more than the few calls that it holds.
  if (clang::CXXDestructorDecl* destructor =
          closure->isLambda() ? closure->getDestructor() : nullptr)
    destructor->addAttr(clang::AlwaysInlineAttr::CreateImplicit(context));
  std::string text(annotation_prefix);
  serial::write(text, describer.describe(*closure));
  entry.addAttr(clang::AnnotateAttr::CreateImplicit(context, text, nullptr, 0));
}

class KernelDescriber : public clang::ASTConsumer, clang::ASTMutationListener {
public:
  explicit KernelDescriber(clang::CompilerInstance& compiler) : compiler_(compiler) {}

  clang::ASTMutationListener* GetASTMutationListener() override { return this; }

  /// Clang emits instances of templates only after this. Asking the template for them also finds
  /// those that come from a precompiled header.
  void HandleTranslationUnit(clang::ASTContext& context) override {
    if (!context.getLangOpts().CPlusPlus || context.getDiagnostics().hasUncompilableErrorOccurred())
      return;
    const auto* outer = look_up<clang::NamespaceDecl>(context.getTranslationUnitDecl(), "weft");
    const auto* inner = look_up<clang::NamespaceDecl>(outer, "detail");
    const auto* entries = look_up<clang::FunctionTemplateDecl>(inner, "kernel_entry");

    const Origins origins(entries);
    Describer describer(context, origins);
    if (entries != nullptr)
      for (clang::FunctionDecl* entry : entries->specializations())
        if (!is_described(*entry)) attach_description(*entry, describer);
    if (const Variables described = describer.describe(variables_, callees_.getArrayRef());
        !described.variables.empty())
      add_assembly(context, comment_for(described));
  }

private:
  /// Far cheaper than a search of the whole file.
  void DeclarationMarkedUsed(const clang::Decl* declaration) override {
    const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
    if (variable != nullptr && variable->hasGlobalStorage() && !variable->isTemplated() &&
        variable->getIdentifier() != nullptr)
      variables_.push_back(variable);
    note_callee(declaration);
  }

  /// A virtual function may be defined here, and used only where its class's table is.
  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (const clang::Decl* declaration : group) note_definitions(*declaration);
    return true;
  }

  void note_definitions(const clang::Decl& declaration) {
    note_callee(&declaration);
    if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(declaration))
      for (const clang::Decl* inner : llvm::cast<clang::DeclContext>(declaration).noload_decls())
        note_definitions(*inner);
  }

  void note_callee(const clang::Decl* declaration) {
    if (const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(declaration);
        method != nullptr && Describer::has_receiver(*method))
      callees_.insert(method->getCanonicalDecl());
  }

  void add_assembly(clang::ASTContext& context, const std::string& text) {
    auto* literal = clang::StringLiteral::Create(
        context, text, clang::StringLiteralKind::Ordinary, false,
        context.getStringLiteralArrayType(context.CharTy, static_cast<unsigned>(text.size())),
        clang::SourceLocation());
    clang::TranslationUnitDecl* file = context.getTranslationUnitDecl();
    auto* assembly = clang::FileScopeAsmDecl::Create(context, file, literal, {}, {});
    file->addDecl(assembly);
    compiler_.getASTConsumer().HandleTopLevelDecl(clang::DeclGroupRef(assembly));
  }

  clang::CompilerInstance& compiler_;
  std::vector<const clang::VarDecl*> variables_;
  llvm::SetVector<const clang::CXXMethodDecl*> callees_;
};

class DescribeKernels : public clang::PluginASTAction {
protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    // Errors about kernels cite source lines. This puts them in the IR, but not in the object.
    clang::CodeGenOptions& options = compiler.getCodeGenOpts();
    if (options.getDebugInfo() == llvm::codegenoptions::NoDebugInfo)
      options.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
    return std::make_unique<KernelDescriber>(compiler);
  }

  bool ParseArgs(const clang::CompilerInstance& /*compiler*/,
                 const std::vector<std::string>& /*arguments*/) override {
    return true;
  }

  ActionType getActionType() override { return AddBeforeMainAction; }
};

const clang::FrontendPluginRegistry::Add<DescribeKernels> registration("weft",
                                                                       "Describes Weft's kernels");

} // namespace
} // namespace weft::detail::plugin
