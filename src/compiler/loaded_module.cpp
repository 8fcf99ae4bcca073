#include "compiler/loaded_module.hpp"

#include "compiler/refusal.hpp"
#include "contract/record.hpp"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Target/TargetMachine.h>

#include <stdexcept>

namespace weft::detail::compiler {

void LoadedModule::keep_errors(const llvm::DiagnosticInfo* diagnostic, void* loaded) {
  if (diagnostic->getSeverity() != llvm::DS_Error) return;
  auto& self = *static_cast<LoadedModule*>(loaded);
  if (const auto* stack = llvm::dyn_cast<llvm::DiagnosticInfoStackSize>(diagnostic))
    self.excess_ = "an item's variables take " + std::to_string(stack->getStackSize()) +
                   " bytes, and this device has room for " + std::to_string(stack->getStackLimit());
  llvm::raw_string_ostream stream(self.errors_);
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
}

LoadedModule::LoadedModule() : module_(std::make_unique<llvm::Module>("kernel", context_)) {
  context_.setDiagnosticHandlerCallBack(keep_errors, this);
  context_.setDiscardValueNames(true); // They would grow with each inlining.
}

LoadedModule::LoadedModule(llvm::StringRef bitcode) : LoadedModule() {
  auto parsed = llvm::parseBitcodeFile({bitcode, "kernel"}, context_);
  if (!parsed) throw std::runtime_error(llvm::toString(parsed.takeError()));
  module_ = std::move(*parsed);
}

LoadedModule::LoadedModule(const std::string& ir, FromUser /*tag*/) {
  context_.setDiagnosticHandlerCallBack(keep_errors, this);
  llvm::SMDiagnostic error;
  module_ = llvm::parseIR({ir, "kernel"}, error, context_);
  if (!module_)
    throw Refusal(
        {.what = "it is not LLVM IR: " + error.getMessage().str(),
         .place = error.getLineNo() > 0 ? "at line " + std::to_string(error.getLineNo()) : ""});
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  if (llvm::verifyModule(*module_, &stream))
    throw Refusal({.what = "its IR is not valid: " + faults});
  context_.setDiscardValueNames(true); // As in a dump. The parser needed them.
}

llvm::Function& LoadedModule::body() const {
  llvm::Function* body = module_->getFunction(contract::body_symbol);
  if (body == nullptr || body->isDeclaration() || body->arg_empty() || body->arg_size() > 4)
    throw std::runtime_error("the bitcode holds no kernel");
  return *body;
}

void LoadedModule::retarget(const llvm::TargetMachine& machine) {
  while (!module_->named_metadata_empty()) module_->named_metadata_begin()->eraseFromParent();
  module_->setTargetTriple(machine.getTargetTriple());
  module_->setDataLayout(machine.createDataLayout());
  for (llvm::GlobalVariable& constant : module_->globals()) {
    constant.setLinkage(llvm::GlobalValue::PrivateLinkage);
    constant.setComdat(nullptr);
    constant.setSection("");
    constant.setName("table");
  }
}

std::string LoadedModule::bitcode() const {
  verify();
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  llvm::WriteBitcodeToFile(*module_, stream);
  return bytes;
}

void LoadedModule::verify() const {
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  if (llvm::verifyModule(*module_, &stream)) throw std::logic_error(faults);
  check_diagnostics();
}

void LoadedModule::check_diagnostics() const {
  if (!excess_.empty()) throw Refusal({.what = excess_, .advice = "Keep the data in an Array."});
  if (!errors_.empty()) throw std::logic_error(errors_);
}

} // namespace weft::detail::compiler
