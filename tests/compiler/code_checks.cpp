#include "code_checks.hpp"

#include "tools/weft/support/process.hpp"

#include <llvm/BinaryFormat/MsgPackDocument.h>
#include <llvm/Object/ELF.h>
#include <spirv-tools/libspirv.hpp>

#include <fstream>

namespace weft::detail::compiler::test {

std::string fault_in_ptx(const contract::CompileRequest& request, const contract::Binary& binary,
                         const std::string& ptxas) {
  if (binary.code.find(".entry " + binary.symbol) == std::string::npos)
    return "it has no entry point";
  const bool wants_lines = request.specialisation.tooling.symbols != contract::Symbols::name;
  if ((binary.code.find(".loc\t") != std::string::npos) != wants_lines)
    return wants_lines ? "it has no line tables" : "it has line tables";
  if (binary.code.find(", debug\n") != std::string::npos) return "it would not be optimised";
  if (ptxas.empty()) return "";
  const tool::TemporaryFolder folder;
  const std::string file = folder.path() / "kernel.ptx";
  std::ofstream(file) << binary.code;
  const tool::Outcome outcome = tool::capture({{ptxas, "-O0", "-arch", request.target.architecture,
                                                file, "-o", folder.path() / "kernel.cubin"}});
  return outcome.succeeded() ? "" : "ptxas " + outcome.describe() + ": " + outcome.err;
}

std::string fault_in_code_object(const contract::CompileRequest& request,
                                 const contract::Binary& binary) {
  const auto file = llvm::cantFail(llvm::object::ELF64LEFile::create(binary.code));
  if (file.getHeader().e_type != llvm::ELF::ET_DYN ||
      file.getHeader().e_ident[llvm::ELF::EI_ABIVERSION] != llvm::ELF::ELFABIVERSION_AMDGPU_HSA_V4)
    return "it is not a linked code object of version 4";
  llvm::msgpack::Document metadata;
  for (const auto& section : llvm::cantFail(file.sections())) {
    if (section.sh_type != llvm::ELF::SHT_NOTE) continue;
    llvm::Error error = llvm::Error::success();
    for (const auto& note : file.notes(section, error))
      if (note.getType() == llvm::ELF::NT_AMDGPU_METADATA)
        metadata.readFromBlob(note.getDescAsStringRef(4), false);
    llvm::cantFail(std::move(error));
  }
  if (!metadata.getRoot().isMap()) return "it has no metadata";

  auto& kernel = metadata.getRoot().getMap()["amdhsa.kernels"].getArray()[0].getMap();
  auto& arguments = kernel[".args"].getArray();
  auto& argument = arguments[0].getMap();
  const std::uint32_t block = request.analysis.plan.argument_size;
  const std::uint64_t passed = block <= request.target.max_direct_arguments ? block : 8;
  const auto [x, y, z] = request.specialisation.group_size;
  const std::pair<const char*, bool> agreements[] = {
      {"target", metadata.getRoot().getMap()["amdhsa.target"].getString().ends_with(
                     request.target.architecture)},
      {"name", kernel[".name"].getString() == binary.symbol},
      {"arguments", arguments.size() == 1 && argument[".offset"].getUInt() == 0 &&
                        argument[".size"].getUInt() == passed},
      {"argument segment", kernel[".kernarg_segment_size"].getUInt() == llvm::alignTo(passed, 4)},
      {"wavefront size", kernel[".wavefront_size"].getUInt() == request.target.subgroup_size},
      {"group size",
       kernel[".max_flat_workgroup_size"].getUInt() == (y != 0 ? x * y * z : binary.group_threads)},
      // The driver adds `local_bytes` to the launch's own only if the code declares none.
      {"local memory",
       kernel[".group_segment_fixed_size"].getUInt() == 0 || binary.local_bytes == 0}};
  for (const auto& [what, agrees] : agreements)
    if (!agrees) return std::string("its metadata and the driver disagree on the ") + what;
  return "";
}

std::string fault_in_spirv(const contract::CompileRequest& request,
                           const contract::Binary& binary) {
  spvtools::SpirvTools validator(request.target.backend == "vulkan" ? SPV_ENV_VULKAN_1_2
                                                                    : SPV_ENV_UNIVERSAL_1_3);
  std::string faults;
  validator.SetMessageConsumer(
      [&](auto, const char*, const auto&, const char* message) { faults += message; });
  validator.Validate(reinterpret_cast<const std::uint32_t*>(binary.code.data()),
                     binary.code.size() / 4);
  if (4 * binary.argument_words.size() > request.target.max_direct_arguments)
    faults += "it takes too many arguments";
  return faults;
}

} // namespace weft::detail::compiler::test
