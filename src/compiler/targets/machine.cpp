#include "compiler/targets/machine.hpp"

#include "compiler/analysis/function_size.hpp"
#include "compiler/passes/optimise/split_long_blocks.hpp"
#include "compiler/refusal.hpp"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Pass.h>
#include <llvm/PassInfo.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>

#include <mutex>

namespace weft::detail::compiler {

namespace {

void set_option(llvm::StringRef name, llvm::StringRef value) {
  llvm::cl::Option* option = llvm::cl::getRegisteredOptions().lookup(name);
  if (option == nullptr || option->addOccurrence(0, name, value))
    throw std::logic_error("this LLVM has no option " + name.str());
}

/// LLVM's registry of targets and its options are global and have no lock. So they are all set
/// before the first machine is made, and other threads only read them.
void prepare_llvm() {
  for (void (*const initialise)() :
       {LLVM_NATIVE_TARGETINFO, LLVM_NATIVE_TARGET, LLVM_NATIVE_TARGETMC, LLVM_NATIVE_ASMPRINTER,
        LLVMInitializeNVPTXTargetInfo, LLVMInitializeNVPTXTarget, LLVMInitializeNVPTXTargetMC,
        LLVMInitializeNVPTXAsmPrinter, LLVMInitializeAMDGPUTargetInfo, LLVMInitializeAMDGPUTarget,
        LLVMInitializeAMDGPUTargetMC, LLVMInitializeAMDGPUAsmPrinter})
    initialise();
  // GPUs have no library that converts between floating point and 128-bit integers.
  set_option("expand-fp-convert-bits", "64");
}

/// The back end's passes, without those optional ones whose time is quadratic, if the module is so
/// long that they would take most of the compilation.
class CodePasses final : public llvm::legacy::PassManager {
public:
  CodePasses(const llvm::TargetMachine& machine, llvm::Module& module) {
    const unsigned size = module.getInstructionCount();
    // By then the pieces of a long block are one again.
    if (llvm::any_of(module, has_split_block)) omitted_ = {"post-RA-sched", "postmisched"};
    if (size > 12'000 && machine.getTargetTriple().isGPU()) omitted_.push_back("machine-scheduler");
    if (size > 12'000) omitted_.push_back("x86-fixup-vector-constants");
    if (size > 40'000) omitted_.push_back("early-machinelicm");
    if (size > 40'000 && machine.getTargetTriple().isGPU())
      omitted_.append({"machine-cp", "si-form-memory-clauses"});
    if (llvm::any_of(module, has_too_many_loops))
      omitted_.append({"loop-reduce", "canon-freeze", "loop-data-prefetch", "gvn", "slsr", "licm",
                       "nary-reassociate", "si-form-memory-clauses"});
  }

  void add(llvm::Pass* pass) override {
    const llvm::PassInfo* info = llvm::Pass::lookupPassInfo(pass->getPassID());
    if (info != nullptr && llvm::is_contained(omitted_, info->getPassArgument()))
      delete pass;
    else
      PassManager::add(pass);
  }

private:
  llvm::SmallVector<llvm::StringRef> omitted_;
};

} // namespace

std::unique_ptr<llvm::TargetMachine> make_machine(llvm::StringRef triple, llvm::StringRef processor,
                                                  llvm::StringRef features) {
  static std::once_flag prepared;
  std::call_once(prepared, prepare_llvm);
  const llvm::Triple parsed(triple);
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(parsed, error);
  if (target == nullptr) throw std::logic_error(error);
  const std::unique_ptr<llvm::MCSubtargetInfo> any(target->createMCSubtargetInfo(parsed, "", ""));
  if (!any->isCPUStringValid(processor))
    throw Refusal({.what = "there is no architecture called \"" + processor.str() + "\""});

  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(
      target->createTargetMachine(parsed, processor, features, options, llvm::Reloc::PIC_,
                                  std::nullopt, llvm::CodeGenOptLevel::Aggressive));
}

std::string generate_code(llvm::TargetMachine& machine, llvm::Module& module,
                          llvm::CodeGenFileType kind) {
  for (llvm::Function& function : module) split_long_blocks(function);
  llvm::SmallString<0> code;
  {
    llvm::raw_svector_ostream stream(code);
    CodePasses passes(machine, module);
    if (machine.addPassesToEmitFile(passes, stream, nullptr, kind))
      throw std::logic_error("the back end cannot write this kind of file");
    passes.run(module);
  }
  return std::string(code);
}

std::string generate_listing(llvm::TargetMachine& machine, llvm::Module& module) {
  machine.Options.MCOptions.AsmVerbose = true;
  return generate_code(machine, module, llvm::CodeGenFileType::AssemblyFile);
}

} // namespace weft::detail::compiler
