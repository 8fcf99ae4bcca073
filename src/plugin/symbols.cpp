#include "plugin/symbols.hpp"

#include "plugin/layouts.hpp"
#include "support/starts_with_any.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>

#include <algorithm>

namespace weft::detail::plugin {
namespace {

using contract::Symbol;
using contract::SymbolKind;

/// Whether it is one that a user declares, rather than a compiler or a sanitizer.
bool is_users_variable(const llvm::GlobalValue& global) {
  return !global.getValueType()->isFunctionTy() && !global.isThreadLocal() &&
         !global.hasPrivateLinkage() && !(global.hasLocalLinkage() && global.hasComdat()) &&
         global.getAddressSpace() == 0 &&
         !starts_with_any(global.getName(), {"_ZT", "_ZGV", "__dso_handle", "__llvm", "llvm."});
}

void add_pointers(llvm::Type* type, std::uint64_t offset, const llvm::DataLayout& sizes,
                  std::vector<contract::CapturedPointer>& pointers) {
  if (type->isPointerTy()) {
    pointers.push_back({.offset = static_cast<std::uint32_t>(offset)});
  } else if (auto* record = llvm::dyn_cast<llvm::StructType>(type)) {
    for (const auto [number, member] : llvm::enumerate(record->elements()))
      add_pointers(member, offset + sizes.getStructLayout(record)->getElementOffset(number), sizes,
                   pointers);
  } else if (type->isArrayTy()) {
    const std::size_t before = pointers.size();
    llvm::Type* element = type->getArrayElementType();
    for (std::uint64_t index = 0; index < type->getArrayNumElements(); ++index) {
      add_pointers(element, offset + index * sizes.getTypeAllocSize(element), sizes, pointers);
      if (pointers.size() == before || pointers.size() > most_pointers_in_object) break;
    }
  }
}

/// For a variable that the front end has not described. It knows no names, and no views.
contract::Layout layout_from_ir(const llvm::GlobalValue& variable) {
  const llvm::DataLayout& sizes = variable.getDataLayout();
  llvm::Type* type = variable.getValueType();
  if (!type->isSized() || sizes.getTypeAllocSize(type) > largest_object) return {};
  contract::Layout layout{
      .size = static_cast<std::uint32_t>(sizes.getTypeAllocSize(type)),
      .alignment = static_cast<std::uint32_t>(variable.getPointerAlignment(sizes).value())};
  add_pointers(type, 0, sizes, layout.pointers);
  return layout.pointers.size() <= most_pointers_in_object ? layout : contract::Layout{};
}

class Lister {
public:
  explicit Lister(const Variables& variables) : variables_(variables) {
    // A file's own description follows that from a precompiled header, and may know more.
    for (const auto& [symbol, layout] : variables.variables) layouts_[symbol] = layout;
  }

  /// Adds a symbol for a declaration, unless it has nothing to do with linking.
  bool add_declared(const Extracted::Global& global, bool gives_functions_addresses) {
    const bool is_variable = is_users_variable(*global.original);
    const bool is_import = may_be_exported(*global.original);
    if (!is_variable && !is_import) return false;
    Symbol symbol{
        is_import ? SymbolKind::imported : SymbolKind::variable, global.copy->getName().str(), {}};
    if (is_variable) symbol.layout = layout_of(*global.original);
    if (is_variable ||
        (gives_functions_addresses && !starts_with_any(symbol.name, {"_ZSt", "_ZNSt", "_ZNKSt"}))) {
      symbol.address = static_cast<std::uint32_t>(listed.addresses.size());
      listed.addresses.push_back(global.original);
    }
    listed.code.symbols.push_back(std::move(symbol));
    return true;
  }

  void add_callee(std::uint32_t number, llvm::GlobalValue& callee) {
    Symbol& symbol = listed.code.symbols[number];
    symbol.name = callee.getName();
    symbol.address = static_cast<std::uint32_t>(listed.addresses.size());
    listed.addresses.push_back(&callee);

    // A thunk takes a base class that lies further in, and calls the function of its name.
    llvm::StringRef rest = callee.getName();
    std::uint32_t origin = 0;
    if (!rest.consume_front("_ZThn") || rest.consumeInteger(10, origin) ||
        !rest.consume_front("_")) {
      symbol.layout = described(callee.getName());
    } else if (const std::uint32_t whole = described(("_Z" + rest).str());
               whole != contract::none) {
      from_ir_.push_back(variables_.layouts[whole]);
      from_ir_.back().origin += origin;
      symbol.layout = static_cast<std::uint32_t>(variables_.layouts.size() + from_ir_.size() - 1);
    }
  }

  LinkedCode finish() {
    std::vector<std::uint32_t*> targets;
    targets.reserve(listed.code.symbols.size());
    for (Symbol& symbol : listed.code.symbols) targets.push_back(&symbol.layout);
    listed.code.layouts = select_layouts(targets, [&](std::uint32_t number) -> auto& {
      const std::size_t given = variables_.layouts.size();
      return number < given ? variables_.layouts[number] : std::as_const(from_ir_)[number - given];
    });
    return std::move(listed);
  }

  LinkedCode listed;

private:
  std::uint32_t described(llvm::StringRef symbol) const {
    const auto found = layouts_.find(symbol);
    return found != layouts_.end() ? found->second : contract::none;
  }

  std::uint32_t layout_of(const llvm::GlobalValue& variable) {
    if (layouts_.contains(variable.getName())) return described(variable.getName());
    from_ir_.push_back(layout_from_ir(variable));
    return static_cast<std::uint32_t>(variables_.layouts.size() + from_ir_.size() - 1);
  }

  const Variables& variables_;
  llvm::DenseMap<llvm::StringRef, std::uint32_t> layouts_;
  std::vector<contract::Layout> from_ir_;
};

using Numbers = llvm::DenseMap<const llvm::Value*, std::uint32_t>;

void add_uses(const llvm::User& user, const Numbers& numbers, std::vector<std::uint32_t>& uses) {
  for (const llvm::Value* operand : user.operand_values()) {
    if (!llvm::isa<llvm::Constant>(operand) || llvm::isa<llvm::ConstantData>(operand)) continue;
    if (!llvm::isa<llvm::GlobalValue>(operand))
      add_uses(*llvm::cast<llvm::Constant>(operand), numbers, uses);
    else if (const auto number = numbers.find(operand); number != numbers.end())
      uses.push_back(number->second);
  }
}

std::vector<std::uint32_t> uses_of(const llvm::GlobalValue& definition, const Numbers& numbers) {
  std::vector<std::uint32_t> uses;
  add_uses(definition, numbers, uses);
  if (const auto* function = llvm::dyn_cast<llvm::Function>(&definition))
    for (const llvm::Instruction& instruction : llvm::instructions(*function))
      add_uses(instruction, numbers, uses);
  std::ranges::sort(uses);
  uses.erase(std::ranges::unique(uses).begin(), uses.end());
  return uses;
}

} // namespace

bool may_be_exported(const llvm::GlobalValue& global) {
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&global);
  return !global.hasLocalLinkage() && (variable == nullptr || variable->isConstant()) &&
         !starts_with_any(global.getName(), {"llvm.", "weft_", "__", "_ZTI", "_ZTS"});
}

LinkedCode list_kernel_symbols(const Extracted& kernel, const Variables& variables) {
  Lister lister(variables);
  for (const Extracted::Global& global : kernel.globals)
    if (global.copy->isDeclaration()) lister.add_declared(global, true);
  return lister.finish();
}

LinkedCode list_unit_symbols(const Extracted& unit, llvm::ArrayRef<llvm::GlobalValue*> exports,
                             llvm::ArrayRef<llvm::GlobalValue*> callees,
                             const Variables& variables) {
  Lister lister(variables);
  contract::Code& code = lister.listed.code;
  Numbers numbers; // Of both the originals and their copies.
  for (const Extracted::Global& global : unit.globals) {
    if (is_settled(*global.original))
      code.symbols.emplace_back();
    else if (!lister.add_declared(global, false))
      continue;
    numbers[global.original] = numbers[global.copy] =
        static_cast<std::uint32_t>(code.symbols.size() - 1);
  }
  for (const Extracted::Global& global : unit.globals)
    if (!global.copy->isDeclaration())
      code.symbols[numbers.at(global.copy)].uses = uses_of(*global.copy, numbers);

  for (llvm::GlobalValue* global : exports) {
    const llvm::GlobalValue& definition = behind_alias(*global);
    const std::uint32_t number = numbers.at(&definition);
    code.symbols[number].name = definition.getName();
    if (global == &definition)
      code.symbols[number].kind = SymbolKind::exported;
    else
      code.symbols.push_back({SymbolKind::alias, global->getName().str(), {number}});
    code.exports.push_back(contract::name_hash(global->getName()));
  }
  for (llvm::GlobalValue* callee : callees) lister.add_callee(numbers.at(callee), *callee);
  std::ranges::sort(code.exports);
  return lister.finish();
}

} // namespace weft::detail::plugin
