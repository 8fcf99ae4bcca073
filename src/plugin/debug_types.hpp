#pragma once

#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>

namespace weft::detail::plugin {

/// Copies the debug information of types, with their data members and nothing else. Methods,
/// template arguments and enclosing functions would bring along all that the host's file describes.
class DebugTypes {
public:
  explicit DebugTypes(llvm::LLVMContext& context) : context_(context) {}

  llvm::DIType* copy_of(llvm::DIType* type) { return llvm::cast_or_null<llvm::DIType>(copy(type)); }

private:
  /// Null for what is left out.
  llvm::Metadata* copy(llvm::Metadata* original) {
    using namespace llvm;
    // gdb takes `this` for the closure itself, so a captured one gets the name that GCC gives it.
    if (const auto* name = dyn_cast_or_null<MDString>(original);
        name && name->getString() == "this")
      return MDString::get(context_, "__this");
    if (original == nullptr ||
        isa<MDString, DIFile, DIBasicType, DIEnumerator, DIExpression, DINamespace>(original))
      return original;
    if (const auto* constant = dyn_cast<ConstantAsMetadata>(original))
      return isa<ConstantData>(constant->getValue()) ? original : nullptr;
    if (const auto* list = dyn_cast<MDTuple>(original)) {
      SmallVector<Metadata*> kept;
      for (Metadata* element : list->operands())
        if (Metadata* copied = copy(element); copied != nullptr || element == nullptr)
          kept.push_back(copied);
      return MDTuple::get(list->getContext(), kept);
    }
    const auto* type = dyn_cast<DIType>(original);
    if (type != nullptr ? type->isStaticMember() : !isa<DISubrange>(original)) return nullptr;
    if (MDNode* known = copies_.lookup(original)) return known;

    // A distinct node can be changed, so a type can lead back to itself.
    MDNode* node = MDNode::replaceWithDistinct(cast<MDNode>(original)->clone());
    copies_[original] = node;
    for (unsigned position = 0; position < node->getNumOperands(); ++position)
      node->replaceOperandWith(position, copy(node->getOperand(position)));
    return node;
  }

  llvm::LLVMContext& context_;
  llvm::DenseMap<llvm::Metadata*, llvm::MDNode*> copies_;
};

} // namespace weft::detail::plugin
