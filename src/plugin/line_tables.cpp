#include "plugin/line_tables.hpp"

#include "contract/frames.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/Path.h>

#include <cstdlib>
#include <memory>
#include <utility>

namespace weft::detail::plugin {
namespace {

std::string adopt_text(char* text) {
  const std::unique_ptr<char, decltype(&std::free)> owner(text, &std::free);
  return text != nullptr ? text : "";
}

/// Drops template arguments, parameters, ABI tags and "(anonymous namespace)".
std::string without_brackets(llvm::StringRef text) {
  std::string plain;
  int depth = 0;
  for (const char c : text) {
    if (llvm::StringRef("<([").contains(c))
      ++depth;
    else if (llvm::StringRef(">)]").contains(c))
      depth = std::max(depth - 1, 0);
    else if (depth == 0)
      plain += c;
  }
  return plain;
}

/// The names of the scopes in a demangled context. One that is a function comes with its result's
/// type and its qualifiers: `void Solver::step<2>(int) const::$_0`.
llvm::SmallVector<std::string> scopes_in(llvm::StringRef context) {
  const std::string plain = without_brackets(context);
  llvm::SmallVector<std::string> scopes;
  for (const llvm::StringRef piece : llvm::split(plain, "::")) {
    bool is_first = true;
    for (const llvm::StringRef word : llvm::split(piece, ' ')) {
      if (word.rtrim("&*").empty() || word == "const" || word == "volatile") continue;
      if (!std::exchange(is_first, false)) scopes.clear(); // All so far was the result's type.
      scopes.push_back(word.str());
    }
  }
  return scopes;
}

/// Such as "damping", "std::vector::operator[]" or "Solver::step::lambda".
std::string readable_function(const std::string& symbol) {
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(symbol.c_str()) || !demangler.isFunction()) return symbol;

  std::string name;
  bool in_closure = false;
  for (const std::string& scope :
       scopes_in(adopt_text(demangler.getFunctionDeclContextName(nullptr, nullptr)))) {
    in_closure = scope.starts_with("$_") || scope.starts_with("'lambda");
    if (!in_closure && scope != "operator" && scope != "__cxx11") name += scope + "::";
  }
  const std::string own = adopt_text(demangler.getFunctionBaseName(nullptr, nullptr));
  return name + (in_closure && own == "operator()" ? "lambda" : own);
}

/// Removes the source range from a loop's hints. A loop with several latches keeps one identity.
void drop_loop_range(llvm::Instruction& latch, llvm::DenseMap<llvm::MDNode*, llvm::MDNode*>& done) {
  llvm::MDNode* loop = latch.getMetadata(llvm::LLVMContext::MD_loop);
  if (loop == nullptr) return;
  llvm::MDNode*& stripped = done[loop];
  if (stripped == nullptr) {
    llvm::updateLoopMetadataDebugLocations(latch, [](llvm::Metadata* operand) {
      return llvm::isa<llvm::DILocation>(operand) ? nullptr : operand;
    });
    stripped = latch.getMetadata(llvm::LLVMContext::MD_loop);
  }
  latch.setMetadata(llvm::LLVMContext::MD_loop, stripped);
}

} // namespace

LineTables::LineTables(llvm::Module& module) : builder_(module), types_(module.getContext()) {
  module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
  builder_.createCompileUnit(llvm::DISourceLanguageName(llvm::dwarf::DW_LANG_C_plus_plus_14),
                             builder_.createFile("kernel", ""), "weft", true, "", 0, "",
                             llvm::DICompileUnit::LineTablesOnly);
}

void LineTables::rewrite(llvm::Function& copy, const llvm::Function& original) {
  function_ = nullptr;
  keeps_variables_ = false;
  blocks_.clear();
  declared_.clear();
  if (const llvm::DISubprogram* described = original.getSubprogram()) {
    const std::string name = readable_function(original.getName().str());
    const auto asked_for = described->getUnit()->getEmissionKind();
    keeps_folders_ = asked_for != llvm::DICompileUnit::NoDebug;
    keeps_variables_ =
        asked_for == llvm::DICompileUnit::FullDebug && !contract::is_library_function(name);
    llvm::DIFile* file = file_of(*described);
    function_ = builder_.createFunction(
        file, name, "", file, described->getLine(),
        builder_.createSubroutineType(builder_.getOrCreateTypeArray({})), described->getLine(),
        llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition);
    copy.setSubprogram(function_);
  }

  llvm::DenseMap<llvm::MDNode*, llvm::MDNode*> loops;
  for (llvm::Instruction& instruction : llvm::instructions(copy)) {
    const llvm::DILocation* place = instruction.getDebugLoc().get();
    instruction.setDebugLoc(function_ != nullptr && place != nullptr ? place_for(*place) : nullptr);
    drop_loop_range(instruction, loops);
    if (instruction.hasDbgRecords()) rewrite_variables(instruction);
  }
}

llvm::DIFile* LineTables::file_of(const llvm::DIScope& scope) {
  if (keeps_folders_) return builder_.createFile(scope.getFilename(), scope.getDirectory());
  return builder_.createFile(llvm::sys::path::filename(scope.getFilename()), "");
}

/// Blocks matter only to variables.
llvm::DILocalScope* LineTables::scope_for(const llvm::DILocalScope& original) {
  const auto* block = llvm::dyn_cast<llvm::DILexicalBlock>(original.getNonLexicalBlockFileScope());
  if (!keeps_variables_ || block == nullptr) return function_;
  if (llvm::DILocalScope* known = blocks_.lookup(block)) return known;
  llvm::DILocalScope* made = builder_.createLexicalBlock(scope_for(*block->getScope()),
                                                         file_of(*block), block->getLine(), 0);
  return blocks_[block] = made;
}

llvm::DILocation* LineTables::place_for(const llvm::DILocation& original) {
  // The little that clang's front end inlines counts as its call.
  const llvm::DILocation* place = &original;
  while (place->getInlinedAt() != nullptr) place = place->getInlinedAt();

  llvm::DILocalScope* scope = scope_for(*place->getScope());
  if (llvm::DIFile* file = file_of(*place->getScope()); file != scope->getFile())
    scope = builder_.createLexicalBlockFile(scope, file);
  return llvm::DILocation::get(scope->getContext(), place->getLine(), 0, scope);
}

void LineTables::rewrite_variables(llvm::Instruction& instruction) {
  llvm::SmallVector<llvm::DbgVariableRecord*> rewritten;
  for (const llvm::DbgVariableRecord& record :
       llvm::filterDbgVars(instruction.getDbgRecordRange())) {
    const llvm::DILocalVariable* variable = record.getVariable();
    if (!keeps_variables_ || record.hasArgList() || record.getDebugLoc().getInlinedAt() != nullptr)
      continue;
    // An optimised build has a record for each assignment. The first tells where the variable lies.
    const bool is_assignment = record.isDbgAssign();
    llvm::Value* location = is_assignment ? record.getAddress() : record.getValue();
    if (!llvm::isa_and_nonnull<llvm::Instruction, llvm::Argument, llvm::ConstantData>(location) ||
        (is_assignment && !declared_.insert(variable).second))
      continue;
    auto* copy = llvm::DILocalVariable::get(
        instruction.getContext(), scope_for(*variable->getScope()), variable->getName(),
        file_of(*variable->getScope()), variable->getLine(), types_.copy_of(variable->getType()),
        variable->getArg(), variable->getFlags(), 0, nullptr);
    using Type = llvm::DbgVariableRecord::LocationType;
    rewritten.push_back(new llvm::DbgVariableRecord(
        llvm::ValueAsMetadata::get(location), copy,
        is_assignment ? record.getAddressExpression() : record.getExpression(),
        llvm::DILocation::get(instruction.getContext(), copy->getLine(), 0, copy->getScope()),
        record.isDbgValue() ? Type::Value : Type::Declare));
  }
  instruction.dropDbgRecords();
  for (llvm::DbgVariableRecord* record : rewritten)
    instruction.getParent()->insertDbgRecordBefore(record, instruction.getIterator());
}

} // namespace weft::detail::plugin
