#include "plugin/extract.hpp"

#include "plugin/in_kernel.hpp"
#include "plugin/line_tables.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include <array>

namespace weft::detail::plugin {
namespace {

/// What says something about the code itself. The rest may point anywhere in the host's module.
constexpr std::array<unsigned, 15> kept_metadata{
    llvm::LLVMContext::MD_tbaa,         llvm::LLVMContext::MD_tbaa_struct,
    llvm::LLVMContext::MD_loop,         llvm::LLVMContext::MD_access_group,
    llvm::LLVMContext::MD_alias_scope,  llvm::LLVMContext::MD_noalias,
    llvm::LLVMContext::MD_range,        llvm::LLVMContext::MD_nonnull,
    llvm::LLVMContext::MD_noundef,      llvm::LLVMContext::MD_align,
    llvm::LLVMContext::MD_fpmath,       llvm::LLVMContext::MD_nontemporal,
    llvm::LLVMContext::MD_nosanitize,   llvm::LLVMContext::MD_invariant_load,
    llvm::LLVMContext::MD_unpredictable};

/// Whether the linker or the loader may put something different in its place. Under
/// `-fsemantic-interposition` LLVM says so even of inline functions, whose copies are all alike.
bool is_replaceable(const llvm::GlobalValue& global) {
  return global.isInterposable() && !global.hasLinkOnceODRLinkage() &&
         !global.hasWeakODRLinkage() && !global.hasAvailableExternallyLinkage();
}

/// Drops the names of structs, which clang numbers through the file: `class.anon.12`.
class NamelessTypes final : public llvm::ValueMapTypeRemapper {
public:
  llvm::Type* remapType(llvm::Type* type) override {
    if (type->getNumContainedTypes() == 0 && !type->isStructTy()) return type;
    if (llvm::Type* known = types_.lookup(type)) return known;
    llvm::Type* rebuilt = rebuild(type);
    types_[type] = rebuilt;
    return rebuilt;
  }

  llvm::AttributeList remap(llvm::AttributeList attributes, llvm::LLVMContext& context) {
    for (const unsigned index : attributes.indexes())
      for (const llvm::Attribute attribute : attributes.getAttributes(index))
        if (attribute.isTypeAttribute())
          attributes = attributes.replaceAttributeTypeAtIndex(
              context, index, attribute.getKindAsEnum(), remapType(attribute.getValueAsType()));
    return attributes;
  }

private:
  llvm::Type* rebuild(llvm::Type* type) {
    llvm::SmallVector<llvm::Type*> parts;
    for (llvm::Type* part : type->subtypes()) parts.push_back(remapType(part));
    if (const auto* record = llvm::dyn_cast<llvm::StructType>(type))
      return llvm::StructType::get(type->getContext(), parts, record->isPacked());
    if (type->isArrayTy()) return llvm::ArrayType::get(parts[0], type->getArrayNumElements());
    if (type->isFunctionTy())
      return llvm::FunctionType::get(parts[0], llvm::ArrayRef(parts).drop_front(),
                                     type->isFunctionVarArg());
    return type;
  }

  llvm::DenseMap<llvm::Type*, llvm::Type*> types_;
};

/// Copies the instructions, without names. They still use the host's globals.
void copy_instructions(llvm::Function& original, llvm::Function& copy) {
  llvm::ValueToValueMapTy locals;
  for (auto [from, to] : llvm::zip(original.args(), copy.args())) locals[&from] = &to;
  for (llvm::BasicBlock& block : original) {
    auto* block_copy = llvm::BasicBlock::Create(copy.getContext(), "", &copy);
    locals[&block] = block_copy;
    for (llvm::Instruction& instruction : block) {
      if (llvm::isa<llvm::InstrProfInstBase>(instruction)) continue;
      llvm::Instruction* clone = instruction.clone();
      clone->dropUnknownNonDebugMetadata(kept_metadata);
      clone->setMetadata(llvm::LLVMContext::MD_DIAssignID, nullptr);
      clone->insertInto(block_copy, block_copy->end());
      clone->cloneDebugInfoFrom(&instruction);
      locals[&instruction] = clone;
    }
  }
  llvm::ValueMapper mapper(locals, llvm::RF_NoModuleLevelChanges);
  for (llvm::Instruction& instruction : llvm::instructions(copy)) {
    mapper.remapInstruction(instruction);
    mapper.remapDbgRecordRange(copy.getParent(), instruction.getDbgRecordRange());
  }
}

class Extraction final : llvm::ValueMaterializer {
public:
  Extraction(Extracted& result, llvm::ArrayRef<llvm::GlobalValue*> roots,
             llvm::function_ref<bool(const llvm::GlobalValue&)> wanted)
      : module_(*result.module), declared_(result.globals), wanted_(wanted), lines_(module_),
        mapper_(globals_, llvm::RF_NoModuleLevelChanges | llvm::RF_IgnoreMissingLocals, &types_,
                this) {
    for (const llvm::GlobalValue* root : roots) mapper_.mapConstant(*root);
    while (!undefined_.empty()) define(*undefined_.pop_back_val());
    lines_.finish();
  }

  void allow_unrolling() {
    for (llvm::Function& function : module_)
      for (llvm::Instruction& instruction : llvm::instructions(function))
        if (llvm::MDNode* loop = instruction.getMetadata(llvm::LLVMContext::MD_loop))
          instruction.setMetadata(llvm::LLVMContext::MD_loop,
                                  llvm::makePostTransformationMetadata(module_.getContext(), loop,
                                                                       {"llvm.loop.unroll.disable"},
                                                                       {}));
  }

private:
  /// The mapper calls this for each value that it has not met.
  llvm::Value* materialize(llvm::Value* value) override {
    auto* global = llvm::dyn_cast<llvm::GlobalValue>(value);
    if (global == nullptr) return nullptr;

    global = &behind_alias(*global);
    llvm::WeakTrackingVH& copy = globals_[global];
    if (copy == nullptr) {
      declared_.push_back({global, declare(*global)});
      copy = declared_.back().copy;
      if (is_settled(*global) && wanted_(*global)) undefined_.push_back(global);
    }
    return copy;
  }

  llvm::GlobalValue* declare(const llvm::GlobalValue& global) {
    constexpr auto external = llvm::GlobalValue::ExternalLinkage;
    llvm::Type* type = types_.remapType(global.getValueType());
    const llvm::StringRef name = global.hasName() ? global.getName() : "unnamed";

    if (auto* signature = llvm::dyn_cast<llvm::FunctionType>(type)) {
      auto* copy = llvm::Function::Create(signature, external, name, module_);
      if (const auto* function = llvm::dyn_cast<llvm::Function>(&global)) {
        copy->setCallingConv(function->getCallingConv());
        copy->setAttributes(types_.remap(function->getAttributes(), module_.getContext()));
      }
      return copy;
    }
    // Literals have numbered names, such as `.str.12`.
    const bool is_literal = global.hasPrivateLinkage() && is_settled(global);
    auto* copy =
        new llvm::GlobalVariable(module_, type, false, external, nullptr, is_literal ? "" : name,
                                 nullptr, global.getThreadLocalMode(), global.getAddressSpace());
    if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&global)) {
      copy->setConstant(variable->isConstant());
      copy->setAlignment(variable->getAlign());
    }
    return copy;
  }

  void define(llvm::GlobalValue& original) {
    auto* copy = llvm::cast<llvm::GlobalValue>(globals_[&original]);
    copy->setLinkage(llvm::GlobalValue::InternalLinkage);
    copy->setUnnamedAddr(original.getUnnamedAddr());
    if (auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&original))
      llvm::cast<llvm::GlobalVariable>(copy)->setInitializer(
          mapper_.mapConstant(*variable->getInitializer()));
    else
      define_function(llvm::cast<llvm::Function>(original), llvm::cast<llvm::Function>(*copy));
  }

  void define_function(llvm::Function& original, llvm::Function& copy) {
    copy_instructions(original, copy);
    // LLVM looks at it while it folds.
    if (original.hasPersonalityFn()) copy.setPersonalityFn(original.getPersonalityFn());
    // Only what survives this is mapped, and so reached.
    fold_in_kernel_to_true(copy);
    lines_.rewrite(copy, original);
    for (llvm::Instruction& instruction : llvm::instructions(copy))
      mapper_.remapInstruction(instruction);
    if (original.hasPersonalityFn())
      copy.setPersonalityFn(mapper_.mapConstant(*original.getPersonalityFn()));
  }

  llvm::Module& module_;
  std::vector<Extracted::Global>& declared_;
  llvm::function_ref<bool(const llvm::GlobalValue&)> wanted_;
  LineTables lines_;
  NamelessTypes types_;
  llvm::ValueToValueMapTy globals_;
  llvm::ValueMapper mapper_;
  llvm::SmallVector<llvm::GlobalValue*> undefined_;
};

} // namespace

bool is_settled(const llvm::GlobalValue& global) {
  if (global.isDeclaration() || is_replaceable(global)) return false;
  if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&global))
    return variable->isConstant() && !variable->isExternallyInitialized() &&
           !variable->isThreadLocal();
  // The address of a label means nothing in a copy, and no device has a computed `goto`.
  const auto* function = llvm::dyn_cast<llvm::Function>(&global);
  return function != nullptr && llvm::none_of(*function, [](const llvm::BasicBlock& block) {
           return block.hasAddressTaken();
         });
}

llvm::GlobalValue& behind_alias(llvm::GlobalValue& global) {
  // Clang makes one constructor or destructor an alias of another.
  auto* alias = llvm::dyn_cast<llvm::GlobalAlias>(&global);
  if (alias == nullptr || is_replaceable(*alias)) return global;
  auto* target = llvm::dyn_cast<llvm::GlobalObject>(alias->getAliasee());
  return target != nullptr && is_settled(*target) ? *target : global;
}

Extracted extract(llvm::ArrayRef<llvm::GlobalValue*> roots,
                  llvm::function_ref<bool(const llvm::GlobalValue&)> wanted,
                  bool restore_unrolling) {
  const llvm::Module& host = *roots.front()->getParent();
  Extracted result{std::make_unique<llvm::Module>("kernel", host.getContext()), {}};
  result.module->setTargetTriple(host.getTargetTriple());
  result.module->setDataLayout(host.getDataLayout());
  Extraction extraction(result, roots, wanted);
  if (restore_unrolling) extraction.allow_unrolling();
  return result;
}

} // namespace weft::detail::plugin
