#include "compiler/loaded_module.hpp"

#include "contract/record.hpp"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Target/TargetMachine.h>

#include <stdexcept>

namespace weft::detail::compiler {

namespace {

void keep_errors(const llvm::DiagnosticInfo* diagnostic, void* errors) {
  if (diagnostic->getSeverity() != llvm::DS_Error) return;
  llvm::raw_string_ostream stream(*static_cast<std::string*>(errors));
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
}

} // namespace

LoadedModule::LoadedModule(llvm::StringRef bitcode) {
  context_.setDiagnosticHandlerCallBack(keep_errors, &errors_);
  auto parsed = llvm::parseBitcodeFile({bitcode, "kernel"}, context_);
  if (!parsed) throw std::runtime_error(llvm::toString(parsed.takeError()));
  module_ = std::move(*parsed);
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
  if (!errors_.empty()) throw std::logic_error(errors_);
}

} // namespace weft::detail::compiler
