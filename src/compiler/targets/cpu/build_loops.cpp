#include "compiler/targets/cpu/build_loops.hpp"

#include "compiler/analysis/function_size.hpp"
#include "compiler/counted_loop.hpp"
#include "compiler/targets/cpu/parallel_loops.hpp"

#include <llvm/IR/Module.h>

namespace weft::detail::compiler {

namespace {

llvm::Function& declare_entry(const Kernel& kernel) {
  llvm::LLVMContext& context = kernel.body->getContext();
  llvm::IRBuilder<> types(context);
  auto* entry = llvm::Function::Create(
      llvm::FunctionType::get(
          types.getVoidTy(),
          {types.getPtrTy(), types.getInt64Ty(), types.getInt64Ty(), types.getPtrTy()}, false),
      llvm::GlobalValue::ExternalLinkage, contract::kernel_symbol, kernel.module());
  entry->setDoesNotThrow();
  entry->setUWTableKind(llvm::UWTableKind::Async); // For debuggers and profilers.
  entry->addFnAttr("probe-stack", "inline-asm");
  entry->addDereferenceableParamAttr(0, kernel.request->analysis.plan.argument_size);
  for (const unsigned pointer : {0U, 3U})
    entry->addParamAttr(pointer, llvm::Attribute::getWithAlignment(
                                     context, llvm::Align(contract::argument_alignment)));
  entry->addParamAttr(0, llvm::Attribute::NoAlias);
  entry->addParamAttr(0, llvm::Attribute::ReadOnly);
  return *entry;
}

/// Runs `count` indices from those of `first`, and goes on to `after`. Returns its first block.
/// To unroll around an inner loop would gain nothing, and take long to compile.
llvm::BasicBlock* build_row_loop(const RowLoop& loop, const LoopIteration& first,
                                 llvm::Value* count, llvm::BasicBlock* after, bool has_inner_loop) {
  auto* before = llvm::BasicBlock::Create(after->getContext(), "", after->getParent(), after);
  auto* element = llvm::BasicBlock::Create(after->getContext(), "", after->getParent(), after);
  llvm::IRBuilder<> builder(before);
  // The mask changes nothing, but tells LLVM what is known.
  llvm::Value* start = builder.CreateAnd(first.indices[0], -loop.alignment);
  builder.CreateBr(element);

  builder.SetInsertPoint(element);
  llvm::PHINode* done = builder.CreatePHI(builder.getInt64Ty(), 2);
  LoopIteration iteration = first;
  iteration.indices[0] = builder.CreateNSWAdd(start, done);
  loop.iteration(builder, iteration);
  llvm::Value* next = builder.CreateAdd(done, builder.getInt64(loop.step), "", true, true);
  done->addIncoming(builder.getInt64(0), before);
  done->addIncoming(next, element);
  llvm::BranchInst* latch = builder.CreateCondBr(builder.CreateICmpNE(next, count), element, after);
  if (loop.accesses != nullptr) mark_parallel(*latch, *loop.accesses);
  if (has_inner_loop) keep_rolled(*latch);
  if (loop.interleaving != 0) set_interleaving(*latch, loop.interleaving);
  return before;
}

/// Some of a box's indices, counted in row-major order.
struct Chunk {
  std::array<llvm::Value*, 3> begin{};
  std::array<llvm::Value*, 3> end{};
  llvm::Value* first;
  llvm::Value* last;
};

/// The indices from `index` to the end of its row's head, middle or tail.
llvm::Value* rest_of_part(llvm::IRBuilder<>& builder, const Chunk& chunk, llvm::Value* index,
                          std::int64_t peeled) {
  llvm::Value* rim = builder.getInt64(peeled);
  llvm::Value* before = builder.CreateSub(index, chunk.begin[0]);
  llvm::Value* after = builder.CreateSub(chunk.end[0], index);
  llvm::Value* past_head =
      builder.CreateSelect(builder.CreateICmpUGT(after, rim), builder.CreateSub(after, rim), after);
  return builder.CreateSelect(builder.CreateICmpULT(before, rim), builder.CreateSub(rim, before),
                              past_head);
}

/// Runs them just before `place`.
void build_rows(llvm::Instruction& place, const Kernel& kernel, const Chunk& chunk,
                const RowLoop& plain, const std::optional<RowLoop>& preferred,
                std::int64_t peeled) {
  llvm::Function& entry = *place.getFunction();
  llvm::BasicBlock* start = place.getParent();
  llvm::BasicBlock* done = start->splitBasicBlock(&place);
  start->getTerminator()->eraseFromParent();
  const auto new_block = [&] {
    return llvm::BasicBlock::Create(entry.getContext(), "", &entry, done);
  };
  llvm::BasicBlock* row = new_block();
  llvm::BasicBlock* next_row = new_block();

  llvm::IRBuilder<> builder(start);
  llvm::Type* index = builder.getInt64Ty();
  llvm::Value* arguments = entry.getArg(0);
  const auto& [begin, end] = std::tie(chunk.begin, chunk.end);
  std::array<llvm::Value*, 3> first{};
  llvm::Value* rest = chunk.first;
  for (unsigned axis = 0; axis < kernel.axes; ++axis) {
    llvm::Value* extent = builder.CreateSub(end[axis], begin[axis]);
    const bool outermost = axis + 1 == kernel.axes;
    first[axis] =
        builder.CreateNSWAdd(begin[axis], outermost ? rest : builder.CreateURem(rest, extent));
    if (!outermost) rest = builder.CreateUDiv(rest, extent);
  }
  llvm::Value* total = builder.CreateNSWSub(chunk.last, chunk.first);
  builder.CreateCondBr(builder.CreateICmpSGT(total, builder.getInt64(0)), row, done);

  builder.SetInsertPoint(row);
  const auto phi_from = [&](llvm::Value* value, llvm::BasicBlock* block) {
    llvm::PHINode* phi = builder.CreatePHI(index, 2);
    phi->addIncoming(value, block);
    return phi;
  };
  llvm::PHINode* left = phi_from(total, start);
  std::array<llvm::Value*, 3> indices{};
  for (unsigned axis = 0; axis < 3; ++axis)
    indices[axis] = axis < kernel.axes ? static_cast<llvm::Value*>(phi_from(first[axis], start))
                                       : builder.getInt64(0);
  llvm::Value* count = left;
  if (kernel.axes > 1)
    count = builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, left,
                                          builder.CreateSub(end[0], indices[0]));
  if (peeled != 0)
    count = builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, count,
                                          rest_of_part(builder, chunk, indices[0], peeled));
  const LoopIteration iteration{arguments, indices, entry.getArg(3)};
  const bool has_inner_loop = has_loop(*kernel.body);
  if (preferred) {
    llvm::Value* skew = builder.CreateAnd(builder.CreateNeg(indices[0]), preferred->alignment - 1);
    llvm::Value* steps = builder.CreateAnd(count, -preferred->step);
    llvm::Value* aligned = builder.CreateIsNull(skew);
    llvm::Value* suits = builder.CreateAnd(aligned, builder.CreateIsNotNull(steps));
    llvm::Value* rest_of_it = builder.CreateSelect(
        aligned, count, builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, count, skew));
    count = builder.CreateSelect(suits, steps, rest_of_it);
    builder.CreateCondBr(suits,
                         build_row_loop(*preferred, iteration, steps, next_row, has_inner_loop),
                         build_row_loop(plain, iteration, rest_of_it, next_row, has_inner_loop));
  } else {
    builder.CreateBr(build_row_loop(plain, iteration, count, next_row, has_inner_loop));
  }

  builder.SetInsertPoint(next_row);
  llvm::Value* carry = count;
  for (unsigned axis = 0; axis < kernel.axes; ++axis) {
    llvm::Value* next = builder.CreateNSWAdd(indices[axis], carry);
    if (axis + 1 < kernel.axes) {
      // With one loop, only the last row can end early.
      llvm::Value* wraps = axis == 0 && !preferred && peeled == 0
                               ? builder.getTrue()
                               : builder.CreateICmpEQ(next, end[axis]);
      next = builder.CreateSelect(wraps, begin[axis], next);
      carry = builder.CreateZExt(wraps, index);
    }
    llvm::cast<llvm::PHINode>(indices[axis])->addIncoming(next, next_row);
  }
  llvm::Value* still_left = builder.CreateNUWSub(left, count);
  left->addIncoming(still_left, next_row);
  builder.CreateCondBr(builder.CreateIsNull(still_left), done, row);
}

/// Calls `run` with the part of `whole` that lies in each strip, if that is counted strip by strip.
void for_each_strip(llvm::IRBuilder<>& builder, const Kernel& kernel, const Chunk& whole,
                    const Strips& strips, llvm::function_ref<void(const Chunk&)> run) {
  const auto extent = [&](unsigned axis) {
    return builder.CreateSub(whole.end.at(axis), whole.begin.at(axis));
  };
  const auto least = [&](llvm::Value* a, llvm::Value* b) {
    return builder.CreateBinaryIntrinsic(llvm::Intrinsic::smin, a, b);
  };
  llvm::Value* width = least(builder.getInt64(strips.width), extent(strips.axis));
  llvm::Value* indices = width;
  for (unsigned axis = 0; axis < kernel.axes; ++axis)
    if (axis != strips.axis) indices = builder.CreateMul(indices, extent(axis));
  llvm::Value* one = builder.getInt64(1);
  llvm::Value* end =
      builder.CreateSDiv(builder.CreateSub(builder.CreateAdd(whole.last, indices), one), indices);
  counted_loop(
      builder, builder.CreateUDiv(whole.first, indices), end, one, [&](llvm::Value* strip) {
        Chunk part = whole;
        llvm::Value* begin =
            builder.CreateAdd(whole.begin.at(strips.axis), builder.CreateMul(strip, width));
        part.begin.at(strips.axis) = begin;
        part.end.at(strips.axis) = builder.CreateAdd(
            begin, least(width, builder.CreateSub(whole.end.at(strips.axis), begin)));
        llvm::Value* earlier = builder.CreateMul(strip, indices);
        part.first = builder.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, whole.first, earlier);
        part.last = least(builder.CreateSub(whole.last, earlier), indices);
        run(part);
      });
}

} // namespace

llvm::Function& build_loops(const Kernel& kernel, const RowLoop& plain,
                            const std::optional<RowLoop>& preferred, const Strips& strips) {
  llvm::Function& entry = declare_entry(kernel);
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(entry.getContext(), "", &entry));
  builder.SetInsertPoint(builder.CreateRetVoid());
  Chunk whole{.first = entry.getArg(1), .last = entry.getArg(2)};
  for (unsigned axis = 0; axis < kernel.axes; ++axis) {
    whole.begin.at(axis) = load_begin(builder, kernel, entry.getArg(0), builder.getInt64Ty(), axis);
    whole.end.at(axis) = load_end(builder, kernel, entry.getArg(0), builder.getInt64Ty(), axis);
  }
  const auto run = [&](const Chunk& chunk) {
    build_rows(*builder.GetInsertPoint(), kernel, chunk, plain, preferred, strips.peeled);
  };
  if (strips.width == 0)
    run(whole);
  else
    for_each_strip(builder, kernel, whole, strips, run);
  return entry;
}

} // namespace weft::detail::compiler
