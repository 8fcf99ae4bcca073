#include "compiler/passes/legalise/link_units.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/Compression.h>
#include <llvm/Support/MemoryBuffer.h>

#include <stdexcept>

namespace weft::detail::compiler {

namespace {

using contract::SymbolPlace;

constexpr llvm::StringLiteral variable_prefix = "weft.variable.";
constexpr llvm::StringLiteral pinned_prefix = "weft.pinned.";

/// Two files may each have their own symbol of one name, so names say nothing while they merge.
std::string name_for(llvm::StringRef prefix, SymbolPlace place) {
  return prefix.str() + std::to_string(place.file) + "." + std::to_string(place.symbol);
}

/// Only the functions that are linked are ever parsed.
std::unique_ptr<llvm::Module> open_unit(const contract::Code& unit, llvm::LLVMContext& context) {
  llvm::SmallVector<std::uint8_t, 0> unpacked;
  llvm::StringRef bitcode = unit.bitcode;
  if (unit.unpacked_size != 0) {
    if (!llvm::compression::zstd::isAvailable())
      throw std::runtime_error("its LLVM lacks zstd, which this program's code is packed with");
    if (llvm::Error error = llvm::compression::zstd::decompress(
            llvm::arrayRefFromStringRef(bitcode), unpacked, unit.unpacked_size))
      throw std::runtime_error(llvm::toString(std::move(error)));
    bitcode = llvm::toStringRef(unpacked);
  }
  auto opened =
      llvm::getOwningLazyBitcodeModule(llvm::MemoryBuffer::getMemBufferCopy(bitcode), context);
  if (!opened) throw std::runtime_error(llvm::toString(opened.takeError()));
  return std::move(*opened);
}

class Linking {
public:
  Linking(llvm::Module& kernel, const contract::AnalysisRequest& request)
      : kernel_(kernel), request_(request) {
    for (const contract::Code& unit : request.units) {
      units_.push_back(open_unit(unit, kernel.getContext()));
      // Another module may have a copy of the same function, which LLVM must not call unequal.
      for (llvm::Function& function : *units_.back())
        function.setUnnamedAddr(llvm::GlobalValue::UnnamedAddr::Global);
    }
  }

  void name_both_ends(const contract::Link& link) {
    llvm::GlobalValue* import = find(link.from);
    llvm::GlobalValue* definition =
        module(link.to).getNamedValue(name_for("weft.export.", link.to));
    if (definition == nullptr) definition = find(link.to);
    if (import == nullptr || definition == nullptr) return;
    if (!definition->isDeclaration()) {
      import->setName(name_for("weft.import.", link.from));
      definition->setName(name_for("weft.export.", link.to));
      definition->setLinkage(llvm::GlobalValue::ExternalLinkage);
    } else if (auto* function = llvm::dyn_cast<llvm::Function>(import)) {
      function->addFnAttr(
          llvm::cast<llvm::Function>(definition)->getFnAttribute(contract::host_only_attribute));
    }
  }

  /// An alias holds on to the function, whose own name may be taken for a link.
  void name_pinned(SymbolPlace place) {
    const std::string name = name_for(pinned_prefix, place);
    if (llvm::GlobalValue* function = find(place);
        function != nullptr && module(place).getNamedValue(name) == nullptr)
      llvm::GlobalAlias::create(llvm::GlobalValue::ExternalLinkage, name, function);
  }

  void mark_variables(std::uint32_t file) {
    for (std::uint32_t number = 0; const contract::Symbol& symbol : request_.file(file).symbols) {
      const SymbolPlace place{file, number++};
      const bool is_variable =
          symbol.layout != contract::none && (symbol.kind == contract::SymbolKind::variable ||
                                              symbol.kind == contract::SymbolKind::imported);
      if (llvm::GlobalValue* variable = is_variable ? find(place) : nullptr)
        variable->setName(name_for(variable_prefix, place) + "." + symbol.name);
    }
  }

  void merge() {
    llvm::Linker linker(kernel_);
    for (std::unique_ptr<llvm::Module>& unit : units_)
      if (linker.linkInModule(std::move(unit)))
        throw std::runtime_error("the code of another file cannot be linked to it");
    for (const contract::Link& link : request_.links)
      if (llvm::GlobalValue* import = kernel_.getNamedValue(name_for("weft.import.", link.from))) {
        import->replaceAllUsesWith(kernel_.getNamedValue(name_for("weft.export.", link.to)));
        import->eraseFromParent();
      }
    for (const contract::Link& link : request_.links)
      if (llvm::GlobalValue* definition =
              kernel_.getNamedValue(name_for("weft.export.", link.to))) {
        definition->setLinkage(llvm::GlobalValue::InternalLinkage);
        definition->setName(symbol(link.to).name);
      }
  }

private:
  llvm::Module& module(SymbolPlace place) const {
    return place.file == 0 ? kernel_ : *units_.at(place.file - 1);
  }
  const contract::Symbol& symbol(SymbolPlace place) const {
    return request_.file(place.file).symbols.at(place.symbol);
  }
  llvm::GlobalValue* find(SymbolPlace place) const {
    return module(place).getNamedValue(symbol(place).name);
  }

  llvm::Module& kernel_;
  const contract::AnalysisRequest& request_;
  std::vector<std::unique_ptr<llvm::Module>> units_;
};

} // namespace

void link_units(llvm::Module& kernel, const contract::AnalysisRequest& request) {
  Linking linking(kernel, request);
  for (const contract::Pin& pin : request.assumptions.pins)
    if (pin.function != contract::no_symbol) linking.name_pinned(pin.function);
  for (const contract::Link& link : request.links) linking.name_both_ends(link);
  for (std::uint32_t file = 0; file <= request.units.size(); ++file) linking.mark_variables(file);
  if (!request.units.empty()) linking.merge();
}

llvm::Function* pinned_function(llvm::Module& module, SymbolPlace place) {
  llvm::GlobalAlias* alias = module.getNamedAlias(name_for(pinned_prefix, place));
  return alias != nullptr ? llvm::dyn_cast<llvm::Function>(alias->getAliasee()) : nullptr;
}

std::optional<SymbolPlace> place_of_variable(const llvm::GlobalValue& global) {
  llvm::StringRef rest = global.getName();
  SymbolPlace place;
  if (!rest.consume_front(variable_prefix) || rest.consumeInteger(10, place.file) ||
      !rest.consume_front(".") || rest.consumeInteger(10, place.symbol))
    return std::nullopt;
  return place;
}

std::string readable_symbol(llvm::StringRef symbol) {
  if (symbol.consume_front(variable_prefix)) symbol = symbol.split('.').second.split('.').second;
  std::string name = llvm::demangle(symbol);
  constexpr std::string_view nameless = "(anonymous namespace)::";
  for (auto at = name.find(nameless); at != std::string::npos; at = name.find(nameless, at))
    name.erase(at, nameless.size());
  return name;
}

} // namespace weft::detail::compiler
