#include "workbench.hpp"

#include "support/serial.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <fstream>
#include <iterator>

namespace weft::detail::plugin {
namespace {

constexpr const char* prelude = R"(#include <weft/array.hpp>
#include <weft/for_each.hpp>
using weft::Array, weft::Index;
template <class Body> void run(const Body& body) { weft::for_each(1, body); }
#line 1
)";

std::string output_of(const tool::Outcome& outcome) {
  if (!outcome.succeeded() || !outcome.err.empty())
    throw std::runtime_error("the tool " + outcome.describe() + ":\n" + outcome.err);
  return outcome.out;
}

void read_section(std::string_view section, std::vector<contract::Record>& records) {
  while (!section.empty()) {
    contract::RecordHeader header;
    serial::read(section, header);
    if (header.magic != contract::record_magic || header.version != contract::version)
      throw std::runtime_error("no record starts where one should");

    const std::string_view bytes = serial::take(section, header.size);
    XXH128_canonical_t hash;
    XXH128_canonicalFromHash(&hash, XXH3_128bits(bytes.data(), bytes.size()));
    if (!std::ranges::equal(hash.digest, header.hash))
      throw std::runtime_error("a record has the wrong hash");

    records.push_back(serial::decode<contract::Record>(bytes));
    section.remove_prefix(std::min<std::size_t>(-header.size % 8, section.size()));
  }
}

} // namespace

std::string Workbench::write(const std::string& name, const std::string& text) const {
  std::filesystem::create_directories((folder_.path() / name).parent_path());
  std::ofstream(path(name), std::ios::binary) << text;
  return path(name);
}

tool::Outcome Workbench::plain_clang(Arguments arguments) {
  arguments.insert(arguments.begin(), {WEFT_CLANG, "-Qunused-arguments", "-fPIC", "-fuse-ld=lld",
                                       "-fverify-intermediate-code", "-I", WEFT_HEADERS});
  if (std::ranges::find(arguments, "-xc") == arguments.end()) arguments.emplace_back("-std=c++20");
  return tool::capture({arguments});
}

std::string Workbench::clang(Arguments arguments) {
  arguments.insert(arguments.begin(), {"-fplugin=" WEFT_PLUGIN, "-fpass-plugin=" WEFT_PLUGIN});
  return output_of(plain_clang(arguments));
}

std::string Workbench::llvm_tool(const std::string& name, Arguments arguments) {
  arguments.insert(arguments.begin(), WEFT_LLVM_TOOLS "/" + name);
  return output_of(tool::capture({arguments}));
}

std::string Workbench::compile(const std::string& source, Arguments flags) const {
  flags.insert(flags.end(), {"-c", write("user.cpp", prelude + source), "-o", path("user.o")});
  clang(flags);
  return path("user.o");
}

std::vector<contract::Record> Workbench::records(const std::string& binary) const {
  // An object has a section for each record. The linker joins them, as it does for a program.
  clang({"-shared", "-nostdlib", binary, "-o", path("joined.so")});
  llvm_tool("llvm-objcopy",
            {"-O", "binary", "--only-section=" + std::string(contract::record_section),
             path("joined.so"), path("section")});
  std::ifstream file(path("section"), std::ios::binary);

  std::vector<contract::Record> found;
  read_section(std::string(std::istreambuf_iterator<char>(file), {}), found);
  std::ranges::sort(found, {}, [](const auto& record) { return record.description.line; });
  return found;
}

std::string Workbench::ir(const contract::Record& record) const {
  return llvm_tool("opt", {"-passes=verify", "-S", write("kernel.bc", record.code.bitcode)});
}

} // namespace weft::detail::plugin
