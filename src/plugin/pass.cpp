/// The half of the plugin that sees the IR (`-fpass-plugin`). It embeds a record for each kernel
/// and a unit for the file, before any optimisation.

#include "plugin/embed.hpp"
#include "plugin/in_kernel.hpp"
#include "plugin/pack.hpp"
#include "support/serial.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Support/CommandLine.h>

namespace weft::detail::plugin {
namespace {

llvm::cl::opt<bool> embeds_unit("weft-embed", llvm::cl::init(true),
                                llvm::cl::desc("Let the kernels of other files call this one"));

/// Marks a module whose `in_kernel()` is gone, as in bitcode that is compiled a second time.
constexpr llvm::StringLiteral done_marker = "weft.done";

bool is_removable(llvm::Function& function) {
  function.removeDeadConstantUsers();
  const llvm::Comdat* group = function.getComdat();
  return function.use_empty() && (function.isDeclaration() || function.isDiscardableIfUnused()) &&
         (group == nullptr || group->getUsers().size() == 1);
}

/// Removes the host's copies of what only kernels call. At `-O0` nothing else would.
void erase_unused(llvm::SetVector<llvm::Function*> candidates) {
  while (!candidates.empty()) {
    llvm::Function* function = candidates.pop_back_val();
    if (!is_removable(*function)) continue;
    for (llvm::Instruction& instruction : llvm::instructions(*function))
      for (llvm::Value* operand : instruction.operand_values())
        if (auto* used = llvm::dyn_cast<llvm::Function>(operand)) candidates.insert(used);
    function->eraseFromParent();
  }
}

llvm::SmallVector<llvm::CallInst*> site_calls(llvm::Module& host) {
  llvm::SmallVector<llvm::CallInst*> calls;
  if (llvm::Function* marker = host.getFunction("weft_kernel_site"))
    for (llvm::User* user : marker->users())
      if (auto* call = llvm::dyn_cast<llvm::CallInst>(user);
          call != nullptr && call->getCalledFunction() == marker)
        calls.push_back(call);
  return calls;
}

void embed_kernels(llvm::Module& host, const EncodedDescriptions& descriptions,
                   const PackOptions& options) {
  const llvm::SmallVector<llvm::CallInst*> calls = site_calls(host);

  // Every kernel is copied before the host's code changes.
  llvm::SetVector<llvm::Function*> entries;
  llvm::SmallVector<llvm::GlobalVariable*> sites;
  for (llvm::CallInst* call : calls) {
    auto* entry = llvm::dyn_cast<llvm::Function>(call->getArgOperand(0));
    if (!descriptions.contains(entry)) {
      host.getContext().emitError(
          "weft: this file has kernels, but the front end of Weft's plugin has not seen them. "
          "Build it with `weft c++`, or give clang the plugin twice: "
          "-fplugin=libweft-plugin.so -fpass-plugin=libweft-plugin.so");
      return;
    }
    const LinkedCode packed = pack_kernel(*entry, options);
    std::string record = descriptions.at(entry); // A `Record` is its fields, end to end.
    serial::write(record, packed.code);
    sites.push_back(embed_record(host, record, packed.addresses));
    entries.insert(entry);
  }

  for (const auto [call, site] : llvm::zip(calls, sites)) {
    call->replaceAllUsesWith(site);
    call->eraseFromParent();
  }
  erase_unused(std::move(entries));
}

struct EmbedKernels : llvm::PassInfoMixin<EmbedKernels> {
  llvm::OptimizationLevel level;

  llvm::PreservedAnalyses run(llvm::Module& host, llvm::ModuleAnalysisManager& /*unused*/) const {
    if (host.getNamedMetadata(done_marker) != nullptr) return llvm::PreservedAnalyses::all();
    host.getOrInsertNamedMetadata(done_marker);

    const EncodedDescriptions descriptions = take_descriptions(host);
    const PackOptions options{take_variables(host, descriptions),
                              level == llvm::OptimizationLevel::O1};
    if (const auto unit = embeds_unit ? pack_unit(host, options) : std::nullopt)
      embed_unit(host, serial::encode(unit->code), unit->addresses);
    embed_kernels(host, descriptions, options);
    fold_in_kernel_to_false(host);
    return llvm::PreservedAnalyses::none();
  }

  static bool isRequired() { return true; }
};

void register_pass(llvm::PassBuilder& builder) {
  builder.registerPipelineStartEPCallback(
      [](llvm::ModulePassManager& passes, llvm::OptimizationLevel level) {
        passes.addPass(EmbedKernels{.level = level});
      });
}

} // namespace
} // namespace weft::detail::plugin

extern "C" [[gnu::visibility("default")]] llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "weft", "1", weft::detail::plugin::register_pass};
}
