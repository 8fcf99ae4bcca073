#include "plugin/pack.hpp"

#include "contract/record.hpp"
#include "plugin/host_only.hpp"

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
  if (exports.empty()) return std::nullopt;

  HostOnly host_only;
  const auto culprit_in = [&](const llvm::GlobalValue& global) {
    const auto* function = llvm::dyn_cast<llvm::Function>(&global);
    return function != nullptr && is_settled(global) ? host_only.culprit_in(*function) : nullptr;
  };
  const Extracted unit = extract(
      exports, [&](const llvm::GlobalValue& global) { return culprit_in(global) == nullptr; },
      options.restore_unrolling);
  for (const auto& [original, copy] : unit.globals)
    if (const llvm::Function* culprit = culprit_in(*original))
      llvm::cast<llvm::Function>(copy)->addFnAttr(contract::host_only_attribute,
                                                  culprit->getName());

  LinkedCode packed = list_unit_symbols(unit, exports, options.variables);
  packed.code.bitcode = bitcode_of(*unit.module);
  compress(packed.code);
  return packed;
}

} // namespace weft::detail::plugin
