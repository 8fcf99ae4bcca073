#include "compiler/passes/plan/lower_prints.hpp"

#include "compiler/intrinsics.hpp"
#include "compiler/passes/legalise/link_units.hpp"
#include "compiler/refusal.hpp"
#include "contract/print_format.hpp"
#include "contract/report.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace weft::detail::compiler {

namespace {

using contract::PrintHeader;
using contract::ReportHeader;

struct PrintedValue {
  llvm::Value* value;
  bool is_string;

  std::uint64_t words() const { return is_string ? contract::print_string_words : 1; }
};

struct Print {
  llvm::StringRef format;
  std::vector<PrintedValue> values;
  std::string problem;
  llvm::LoadInst* file = nullptr; ///< Of `stdout` or `stderr`, if the call names one.
};

std::string name_of_file(const llvm::LoadInst& file) {
  return readable_symbol(file.getPointerOperand()->getName());
}

bool suits(char conversion, bool takes_double, const llvm::Type& type) {
  if (takes_double) return type.isDoubleTy();
  if (conversion == 's' || conversion == 'p') return type.isPointerTy();
  return type.isIntegerTy() && type.getIntegerBitWidth() <= 64;
}

Print read_print(const llvm::CallBase& call) {
  Print print;
  const llvm::StringRef name = callee_name(call);
  unsigned next = name.ends_with("_chk") ? 1 : 0;
  if (name.contains("fprintf") || name.starts_with("fput")) {
    print.file =
        llvm::dyn_cast<llvm::LoadInst>(call.getArgOperand(name.starts_with("fput") ? 1 : 0));
    if (print.file == nullptr ||
        !llvm::is_contained({"stdout", "stderr"}, name_of_file(*print.file)))
      return {.problem = "it prints to a file that it does not name as `stdout` or `stderr`"};
    next += name.contains("fprintf") ? 1 : 0;
  }
  if (name == "puts")
    print.format = "%s\n";
  else if (name == "fputs")
    print.format = "%s";
  else if (name == "putchar" || name == "fputc")
    print.format = "%c";
  else if (!llvm::getConstantStringInfo(call.getArgOperand(next++), print.format))
    return {.problem = "it calls printf with a format that is not a string literal"};

  const auto pieces = contract::parse_format(print.format);
  if (!pieces)
    return {.problem = "its printf format is malformed, or uses %n, %m, a position, wide text or "
                       "`long double`"};
  const auto take = [&](char conversion, bool takes_double) {
    llvm::Value* value = next < call.arg_size() ? call.getArgOperand(next++) : nullptr;
    if (value == nullptr || !suits(conversion, takes_double, *value->getType()))
      print.problem = "its printf arguments do not match the format";
    print.values.push_back({value, conversion == 's'});
  };
  for (const contract::FormatPiece& piece : *pieces) {
    for (int star = 0; star < piece.stars(); ++star) take('d', false);
    if (piece.takes_value()) take(piece.conversion, piece.takes_double());
  }
  return print;
}

/// Leaves the builder after the copy. A null pointer prints as nothing.
void copy_string(llvm::IRBuilder<>& builder, llvm::Value* from, llvm::Value* to) {
  llvm::BasicBlock* before = builder.GetInsertBlock();
  llvm::BasicBlock* after = before->splitBasicBlock(builder.GetInsertPoint());
  auto* loop = llvm::BasicBlock::Create(builder.getContext(), "", before->getParent(), after);
  before->getTerminator()->eraseFromParent();
  builder.SetInsertPoint(before);
  builder.CreateStore(builder.getInt8(0), to);
  builder.CreateCondBr(builder.CreateIsNull(from), after, loop);

  builder.SetInsertPoint(loop);
  llvm::PHINode* position = builder.CreatePHI(builder.getInt64Ty(), 2);
  llvm::Value* byte = builder.CreateLoad(builder.getInt8Ty(), builder.CreatePtrAdd(from, position));
  llvm::Value* full =
      builder.CreateICmpEQ(position, builder.getInt64(8 * contract::print_string_words - 1));
  byte = builder.CreateSelect(full, builder.getInt8(0), byte);
  builder.CreateStore(byte, builder.CreatePtrAdd(to, position));
  position->addIncoming(builder.getInt64(0), before);
  position->addIncoming(builder.CreateAdd(position, builder.getInt64(1)), loop);
  builder.CreateCondBr(builder.CreateIsNull(byte), after, loop);
  builder.SetInsertPoint(after, after->begin());
}

llvm::Value* as_word(llvm::IRBuilder<>& builder, llvm::Value* value) {
  return value->getType()->isIntegerTy()
             ? builder.CreateZExt(value, builder.getInt64Ty())
             : builder.CreateBitOrPointerCast(value, builder.getInt64Ty());
}

void lower(llvm::CallBase& call, const Print& print, std::uint32_t site) {
  llvm::IRBuilder<> builder(&call);
  const auto at = [&](llvm::Value* base, std::uint64_t offset) {
    return builder.CreatePtrAdd(base, builder.getInt64(offset));
  };
  const auto add = [&](llvm::Value* cell, std::uint64_t count) {
    return builder.CreateAtomicRMW(llvm::AtomicRMWInst::Add, cell, builder.getInt64(count),
                                   llvm::Align(8), llvm::AtomicOrdering::Monotonic);
  };
  std::uint64_t words = sizeof(PrintHeader) / 8;
  for (const PrintedValue& value : print.values) words += value.words();

  llvm::Value* report = call_intrinsic(builder, intrinsic::report, builder.getPtrTy());
  llvm::Value* start = add(at(report, offsetof(ReportHeader, used)), words);
  llvm::Value* capacity =
      builder.CreateLoad(builder.getInt32Ty(), at(report, offsetof(ReportHeader, capacity)));
  llvm::Value* fits = builder.CreateICmpULE(builder.CreateAdd(start, builder.getInt64(words)),
                                            as_word(builder, capacity));
  llvm::Instruction* write = nullptr;
  llvm::Instruction* drop = nullptr;
  llvm::SplitBlockAndInsertIfThenElse(fits, call.getIterator(), &write, &drop);
  builder.SetInsertPoint(drop);
  add(at(report, offsetof(ReportHeader, dropped)), 1);

  builder.SetInsertPoint(write);
  llvm::Value* entry =
      builder.CreateGEP(builder.getInt64Ty(), at(report, sizeof(ReportHeader)), start);
  builder.CreateStore(call_intrinsic(builder, intrinsic::tag, builder.getInt32Ty()),
                      at(entry, offsetof(PrintHeader, tag)));
  builder.CreateStore(builder.getInt32(site), at(entry, offsetof(PrintHeader, site)));
  builder.CreateStore(builder.getInt64(words), at(entry, offsetof(PrintHeader, words)));
  std::uint64_t offset = sizeof(PrintHeader);
  for (const PrintedValue& value : print.values) {
    if (value.is_string)
      copy_string(builder, value.value, at(entry, offset));
    else
      builder.CreateStore(as_word(builder, value.value), at(entry, offset));
    offset += 8 * value.words();
  }
  replace(call, llvm::Constant::getNullValue(builder.getInt32Ty()));
}

} // namespace

bool is_print(const llvm::CallBase& call) {
  const llvm::Function* callee = call.getCalledFunction();
  return callee != nullptr && callee->isDeclaration() &&
         llvm::is_contained({"printf", "__printf_chk", "puts", "putchar", "fprintf",
                             "__fprintf_chk", "fputs", "fputc"},
                            callee->getName());
}

std::string print_problem(const llvm::CallBase& call) { return read_print(call).problem; }

void lower_prints(llvm::Function& body, std::vector<contract::ReportSite>& sites) {
  std::vector<llvm::CallBase*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(body))
    if (auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction); call && is_print(*call))
      calls.push_back(call);
  for (llvm::CallBase* call : calls) {
    const Print print = read_print(*call);
    using Kind = contract::ReportSite::Kind;
    const bool is_error = print.file != nullptr && name_of_file(*print.file) == "stderr";
    sites.push_back(
        {print.format.str(), place_of(*call), is_error ? Kind::print_to_stderr : Kind::print});
    lower(*call, print, static_cast<std::uint32_t>(sites.size() - 1));
    if (print.file != nullptr && print.file->use_empty()) print.file->eraseFromParent();
  }
}

} // namespace weft::detail::compiler
