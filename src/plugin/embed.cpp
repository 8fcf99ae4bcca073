#include "plugin/embed.hpp"

#include "contract/record.hpp"
#include "support/serial.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace weft::detail::plugin {
namespace {

contract::RecordHeader header_for(llvm::StringRef bytes, const std::array<char, 8>& magic) {
  contract::RecordHeader header{.magic = magic, .size = static_cast<std::uint32_t>(bytes.size())};
  const llvm::XXH128_hash_t halves = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(bytes));
  llvm::support::endian::write64be(header.hash.data(), halves.high64);
  llvm::support::endian::write64be(header.hash.data() + sizeof(halves.high64), halves.low64);
  return header;
}

llvm::GlobalVariable* add_constant(llvm::Module& host, const llvm::Twine& name,
                                   llvm::Constant* value) {
  auto* global = new llvm::GlobalVariable(host, value->getType(), true,
                                          llvm::GlobalValue::InternalLinkage, value, name);
  global->setAlignment(llvm::Align(8));
  // A sanitizer's red zones would come between the records.
  llvm::GlobalValue::SanitizerMetadata exemption;
  exemption.NoAddress = true;
  exemption.NoHWAddress = true;
  global->setSanitizerMetadata(exemption);
  return global;
}

/// The linker keeps one of each name, however many files hold the kernel.
void merge_with_namesakes(llvm::GlobalVariable& global) {
  global.setLinkage(llvm::GlobalValue::LinkOnceODRLinkage);
  global.setVisibility(llvm::GlobalValue::HiddenVisibility);
  global.setComdat(global.getParent()->getOrInsertComdat(global.getName()));
}

llvm::GlobalVariable* add_bytes(llvm::Module& host, const llvm::Twine& name,
                                const contract::RecordHeader& header, const std::string& bytes,
                                llvm::StringRef section) {
  llvm::GlobalVariable* global = add_constant(
      host, name,
      llvm::ConstantDataArray::getString(host.getContext(), serial::encode(header) + bytes, false));
  global->setSection(section);
  return global;
}

llvm::Constant* add_table(llvm::Module& host, llvm::ArrayRef<llvm::Constant*> addresses) {
  auto* pointer = llvm::PointerType::getUnqual(host.getContext());
  if (addresses.empty()) return llvm::Constant::getNullValue(pointer);
  return add_constant(
      host, "weft.addresses",
      llvm::ConstantArray::get(llvm::ArrayType::get(pointer, addresses.size()), addresses));
}

} // namespace

llvm::GlobalVariable* embed_record(llvm::Module& host, const std::string& record,
                                   llvm::ArrayRef<llvm::Constant*> addresses) {
  const contract::RecordHeader header = header_for(record, contract::record_magic);
  const std::string hash = llvm::toHex(header.hash, true);
  llvm::GlobalVariable* bytes = host.getNamedGlobal("weft.record." + hash);
  if (bytes == nullptr) {
    bytes = add_bytes(host, "weft.record." + hash, header, record, contract::record_section);
    merge_with_namesakes(*bytes);
  }
  // Equal records may still name different variables, so each file keeps its own site.
  llvm::GlobalVariable* site = add_constant(
      host, "weft.site",
      llvm::ConstantStruct::getAnon(
          {bytes, llvm::Constant::getNullValue(bytes->getType()), add_table(host, addresses)}));
  site->setConstant(false);
  return site;
}

void embed_unit(llvm::Module& host, const std::string& unit,
                llvm::ArrayRef<llvm::Constant*> addresses) {
  using llvm::ConstantExpr;
  llvm::GlobalVariable* bytes = add_bytes(host, "weft.unit", header_for(unit, contract::unit_magic),
                                          unit, contract::unit_section);
  llvm::Constant* table = addresses.empty() ? bytes : add_table(host, addresses);

  llvm::IntegerType* word = llvm::Type::getInt32Ty(host.getContext());
  llvm::IntegerType* address = llvm::Type::getInt64Ty(host.getContext());
  const auto number = [&](std::uint64_t value) { return llvm::ConstantInt::get(word, value); };
  std::string name(contract::unit_note);
  name.resize(llvm::alignTo(name.size() + 1, 4));
  std::vector<llvm::Constant*> fields{
      number(contract::unit_note.size() + 1),
      number(sizeof(contract::UnitNote)),
      number(contract::version),
      llvm::ConstantDataArray::getString(host.getContext(), name, false),
      number(0),
      number(0)};
  llvm::GlobalVariable* note =
      add_constant(host, "weft.unit.note", llvm::ConstantStruct::getAnon(fields));

  llvm::Constant* contents = ConstantExpr::getInBoundsGetElementPtr(
      note->getValueType(), note, llvm::ArrayRef<llvm::Constant*>{number(0), number(4)});
  const auto distance_to = [&](llvm::Constant* target) {
    return ConstantExpr::getTrunc(
        ConstantExpr::getSub(ConstantExpr::getPtrToInt(target, address),
                             ConstantExpr::getPtrToInt(contents, address)),
        word);
  };
  fields[4] = distance_to(bytes);
  fields[5] = distance_to(table);
  note->setInitializer(llvm::ConstantStruct::getAnon(fields));
  note->setAlignment(llvm::Align(4));
  note->setSection(".note.weft");
  llvm::appendToCompilerUsed(host, note);
}

} // namespace weft::detail::plugin
