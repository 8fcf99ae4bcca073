#include "plugin/annotations.hpp"

#include "support/serial.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

namespace weft::detail::plugin {
namespace {

constexpr llvm::StringLiteral comment_start = "/* weft.variables:";
constexpr llvm::StringLiteral comment_end = " */\n";

void append(Variables& all, Variables more) {
  const auto shift = [start =
                          static_cast<std::uint32_t>(all.layouts.size())](std::uint32_t& layout) {
    if (layout != contract::none) layout += start;
  };
  for (Variables::Variable& variable : more.variables) {
    shift(variable.layout);
    all.variables.push_back(std::move(variable));
  }
  for (contract::Layout& layout : more.layouts) {
    for (contract::CapturedPointer& pointer : layout.pointers) shift(pointer.target);
    all.layouts.push_back(std::move(layout));
  }
}

void replace_annotations(llvm::GlobalVariable& table, llvm::ArrayRef<llvm::Constant*> rows) {
  if (!rows.empty()) {
    auto* type = llvm::ArrayType::get(rows.front()->getType(), rows.size());
    auto* rest = new llvm::GlobalVariable(*table.getParent(), type, false, table.getLinkage(),
                                          llvm::ConstantArray::get(type, rows));
    rest->setSection(table.getSection());
    rest->takeName(&table);
  }
  table.eraseFromParent();
}

} // namespace

EncodedDescriptions take_descriptions(llvm::Module& module) {
  EncodedDescriptions descriptions;
  llvm::GlobalVariable* table = module.getNamedGlobal("llvm.global.annotations");
  if (table == nullptr || !table->hasInitializer()) return descriptions;

  llvm::SmallVector<llvm::Constant*> others;
  llvm::SmallSetVector<llvm::GlobalVariable*, 8> strings;
  for (llvm::Value* value : table->getInitializer()->operand_values()) {
    // A row holds what is annotated, the text, the file, the line and the arguments.
    auto* row = llvm::cast<llvm::Constant>(value);
    auto* entry = llvm::dyn_cast<llvm::Function>(row->getOperand(0));
    llvm::StringRef text;
    if (entry == nullptr || !llvm::getConstantStringInfo(row->getOperand(1), text, false) ||
        !text.consume_front(annotation_prefix)) {
      others.push_back(row);
      continue;
    }
    descriptions[entry] = text.drop_back().str(); // Clang ends it with a null.
    for (llvm::Value* field : row->operand_values())
      if (auto* string = llvm::dyn_cast<llvm::GlobalVariable>(field)) strings.insert(string);
  }
  if (descriptions.empty()) return descriptions;

  replace_annotations(*table, others);
  for (llvm::GlobalVariable* string : strings) {
    string->removeDeadConstantUsers();
    if (string->use_empty()) string->eraseFromParent();
  }
  return descriptions;
}

std::string comment_for(const Variables& variables) {
  return (comment_start + llvm::toHex(serial::encode(variables)) + comment_end).str();
}

Variables take_variables(llvm::Module& module, const EncodedDescriptions& annotated) {
  Variables all;
  std::string kept;
  llvm::StringRef rest = module.getModuleInlineAsm();
  while (rest.contains(comment_start)) {
    const auto [before, comment] = rest.split(comment_start);
    const auto [digits, after] = comment.split(comment_end);
    append(all, serial::decode<Variables>(llvm::fromHex(digits)));
    kept += before;
    rest = after;
  }
  module.setModuleInlineAsm(kept + rest.str());

  llvm::StringMap<llvm::StringRef> labelled;
  for (const auto& [function, text] : annotated)
    if (text.starts_with(label_prefix)) labelled[text] = function->getName();
  for (Variables::Variable& variable : all.variables)
    if (labelled.contains(variable.symbol)) variable.symbol = labelled[variable.symbol];
  return all;
}

} // namespace weft::detail::plugin
