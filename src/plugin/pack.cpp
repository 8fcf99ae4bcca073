#include "plugin/pack.hpp"

#include "contract/record.hpp"
#include "plugin/host_only.hpp"
#include "support/starts_with_any.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Support/Compression.h>

namespace weft::detail::plugin {
namespace {

/// A larger constant is likely to be a resource, which should not be in a program twice.
constexpr std::uint64_t largest_exported_constant = 1 << 20;

std::string bitcode_of(const llvm::Module& module) {
  llvm::SmallVector<char, 0> bytes;
  llvm::BitcodeWriter writer(bytes);
  writer.writeModule(module);
  writer.writeStrtab();
  return {bytes.begin(), bytes.end()};
}

bool is_export(llvm::GlobalValue& global) {
  const llvm::GlobalValue& definition = behind_alias(global);
  const llvm::StringRef name = global.getName();
  // Whoever uses an inline function has a copy of it.
  if (!(global.hasExternalLinkage() || global.hasWeakODRLinkage()) || !is_settled(definition) ||
      name == "main" || name.starts_with("_ZTI") || name.starts_with("_ZTS"))
    return false;
  llvm::Type* type = definition.getValueType();
  return type->isFunctionTy() ||
         global.getDataLayout().getTypeAllocSize(type) <= largest_exported_constant;
}

/// Whether `user` keeps an address for the program itself, not for a compiler's run-time library.
bool keeps_address(const llvm::Use& use) {
  const llvm::User* user = use.getUser();
  if (const auto* call = llvm::dyn_cast<llvm::CallBase>(user))
    return !call->isCallee(&use) &&
           !starts_with_any(call->getCalledOperand()->getName(), {"weft_kernel_site", "__"});
  if (llvm::isa<llvm::GlobalValue>(user))
    return llvm::isa<llvm::GlobalVariable>(user) &&
           !starts_with_any(user->getName(), {"llvm.", "__"});
  return !llvm::isa<llvm::Constant>(user) || llvm::any_of(user->uses(), keeps_address);
}

/// Whether a kernel might call it through a pointer.
bool is_callee(const llvm::Function& function) {
  const llvm::StringRef name = function.getName();
  const bool is_destructor =
      name.ends_with("D0Ev") || name.ends_with("D1Ev") || name.ends_with("D2Ev");
  const bool is_librarys =
      starts_with_any(name, {"_ZNSt", "_ZNKSt"}) && !name.contains("9_M_invokeE");
  if (function.isDeclaration())
    return may_be_exported(function) && !is_destructor &&
           !starts_with_any(name, {"_ZSt", "_ZNSt", "_ZNKSt", "__"}) &&
           llvm::any_of(function.uses(), keeps_address);
  // The linker may drop a group's local function, and nothing outside it may then name that.
  return is_settled(function) && !function.hasAvailableExternallyLinkage() && !is_destructor &&
         !is_librarys && !(function.hasLocalLinkage() && function.hasComdat()) &&
         llvm::any_of(function.uses(), keeps_address);
}

void compress(contract::Code& code) {
  namespace zstd = llvm::compression::zstd;
  if (!zstd::isAvailable()) return;
  llvm::SmallVector<std::uint8_t, 0> packed;
  zstd::compress(llvm::arrayRefFromStringRef(code.bitcode), packed, zstd::BestSpeedCompression);
  code.unpacked_size = code.bitcode.size();
  code.bitcode = llvm::toStringRef(packed);
}

} // namespace

LinkedCode pack_kernel(llvm::Function& entry, const PackOptions& options) {
  const Extracted kernel =
      extract({&entry}, [](const llvm::GlobalValue&) { return true; }, options.restore_unrolling);
  llvm::GlobalValue& body = *kernel.globals.front().copy;
  body.setName(contract::body_symbol);
  body.setLinkage(llvm::GlobalValue::ExternalLinkage);
  LinkedCode packed = list_kernel_symbols(kernel, options.variables);
  packed.code.bitcode = bitcode_of(*kernel.module);
  return packed;
}

std::optional<LinkedCode> pack_unit(llvm::Module& host, const PackOptions& options) {
  std::vector<llvm::GlobalValue*> exports;
  for (llvm::GlobalValue& global : host.global_values())
    if (is_export(global)) exports.push_back(&global);

  HostOnly host_only;
  const auto culprit_in = [&](const llvm::GlobalValue& global) {
    const auto* function = llvm::dyn_cast<llvm::Function>(&global);
    return function != nullptr && is_settled(global) ? host_only.culprit_in(*function) : nullptr;
  };
  std::vector<llvm::GlobalValue*> callees;
  for (llvm::Function& function : host)
    if (is_callee(function) && culprit_in(function) == nullptr) callees.push_back(&function);
  std::vector<llvm::GlobalValue*> roots = exports;
  llvm::append_range(roots, callees);
  if (roots.empty()) return std::nullopt;

  const Extracted unit = extract(
      roots, [&](const llvm::GlobalValue& global) { return culprit_in(global) == nullptr; },
      options.restore_unrolling);
  for (const auto& [original, copy] : unit.globals)
    if (const llvm::Function* culprit = culprit_in(*original))
      llvm::cast<llvm::Function>(copy)->addFnAttr(contract::host_only_attribute,
                                                  culprit->getName());

  LinkedCode packed = list_unit_symbols(unit, exports, callees, options.variables);
  packed.code.bitcode = bitcode_of(*unit.module);
  compress(packed.code);
  return packed;
}

} // namespace weft::detail::plugin
