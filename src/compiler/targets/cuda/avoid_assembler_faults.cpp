#include "compiler/targets/cuda/avoid_assembler_faults.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/raw_ostream.h>

namespace weft::detail::compiler {

namespace {

/// `operands` are as in `%rs2, %rs1`, with the result first.
void write_widened(llvm::raw_ostream& out, llvm::StringRef operation, llvm::StringRef operands) {
  const auto [result, sources] = operands.split(',');
  out << "\t{ .reg .b32 wide<2>;";
  unsigned count = 0;
  for (const llvm::StringRef source : llvm::split(sources, ','))
    out << " cvt.s32.s16 wide" << count++ << ", " << source.trim() << ";";
  out << " " << operation << ".s32 wide0, wide0" << (count == 2 ? ", wide1" : "")
      << "; cvt.u16.u32 " << result.trim() << ", wide0; }";
}

} // namespace

std::string avoid_assembler_faults(llvm::StringRef ptx) {
  std::string text;
  text.reserve(ptx.size());
  llvm::raw_string_ostream out(text);
  llvm::ListSeparator newline("\n");
  for (const llvm::StringRef line : llvm::split(ptx, '\n')) {
    out << newline;
    const auto [opcode, operands] = llvm::getToken(line);
    if (llvm::is_contained({"neg.s16", "abs.s16", "sub.s16"}, opcode))
      write_widened(out, opcode.split('.').first, operands.split(';').first);
    else
      out << line;
    if (llvm::is_contained({"min.s32", "max.s32", "min.u32", "max.u32"}, opcode))
      out << llvm::formatv(" sad.s32 {0}, {0}, {0}, {0};", operands.split(',').first.trim());
  }
  return text;
}

} // namespace weft::detail::compiler
