#include "compiler/passes/lower/cover_box.hpp"

#include "compiler/analysis/function_size.hpp"
#include "compiler/counted_loop.hpp"
#include "compiler/passes/loops/run_in_lockstep.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/MDBuilder.h>

namespace weft::detail::compiler {

namespace {

using Builder = llvm::IRBuilder<>;
using Values = llvm::SmallVector<llvm::Value*>;

/// One thread's share of one axis. Positions count from `base`, and compare without sign.
struct Span {
  llvm::Value* base;
  llvm::Value* low;
  llvm::Value* high;
  llvm::Value* first;
  llvm::Value* group_end;
  Values offsets; ///< From `first`, in rising order.
};

Values parameters_for(Builder& builder, llvm::Value* arguments, const Values& indices) {
  return {arguments, indices[0], indices[1], indices[2],
          llvm::PoisonValue::get(builder.getPtrTy())};
}

class Cover {
public:
  Cover(Builder& builder, const Kernel& kernel, llvm::Value* arguments)
      : builder_(&builder), kernel_(&kernel), arguments_(arguments),
        type_(builder.getIntNTy(kernel.is_narrow() ? 32 : 64)) {}

  Span span(const Threads& threads, unsigned axis, std::uint32_t lanes,
            std::uint32_t repeats) const {
    if (axis >= kernel_->axes)
      return {number(0), number(0), number(1), number(0), number(1), {number(0)}};
    Builder& builder = *builder_;
    llvm::Value* begin = load_begin(builder, *kernel_, arguments_, type_, axis);
    llvm::Value* width = builder.CreateZExt(threads.group_size(builder, axis), type_);
    llvm::Value* group = builder.CreateZExt(threads.group_id(builder, axis), type_);
    llvm::Value* thread = builder.CreateZExt(threads.thread_id(builder, axis), type_);
    Span span;
    span.low = builder.CreateAnd(begin, lanes * repeats - 1);
    span.base = builder.CreateAnd(begin, number(-std::int64_t{lanes} * repeats));
    span.high = builder.CreateSub(load_end(builder, *kernel_, arguments_, type_, axis), span.base);
    span.first =
        multiply(add(multiply(multiply(group, width), number(repeats)), thread), number(lanes));
    span.group_end = multiply(multiply(add(group, number(1)), width), number(lanes * repeats));
    for (std::uint32_t repeat = 0; repeat < repeats; ++repeat)
      for (std::uint32_t lane = 0; lane < lanes; ++lane)
        span.offsets.push_back(add(multiply(width, number(repeat * lanes)), number(lane)));
    return span;
  }

  llvm::Value* holds(const Span& span, llvm::Value* offset) const {
    llvm::Value* position = add(span.first, offset);
    return builder_->CreateAnd(builder_->CreateICmpUGE(position, span.low),
                               builder_->CreateICmpULT(position, span.high));
  }

  /// The span's indices, if it lies inside the box.
  Values indices(const Span& span) const {
    llvm::Value* first = index_at(span, span.first);
    Values result;
    for (llvm::Value* offset : span.offsets)
      result.push_back(builder_->CreateNSWAdd(first, widen(offset)));
    return result;
  }

  /// The span's indices, with one that is inside the box in place of each that is not.
  Values clamped_indices(const Span& span) const {
    llvm::Value* spare = number(0);
    for (llvm::Value* offset : span.offsets)
      spare = builder_->CreateSelect(holds(span, offset), offset, spare);
    Values result;
    for (llvm::Value* offset : span.offsets)
      result.push_back(index_at(
          span, add(span.first, builder_->CreateSelect(holds(span, offset), offset, spare))));
    return result;
  }

  /// Clamped copies share no loads, so the planes take turns rather than take all the registers.
  void run_at_edge(const std::array<Span, 3>& spans) const {
    Builder& builder = *builder_;
    const Span& planes = spans[2];
    TileIndices tile{clamped_indices(spans[0]), clamped_indices(spans[1]), clamped_indices(planes)};
    if (planes.offsets.size() == 1) return run_in_lockstep(builder, *kernel_, arguments_, tile);

    llvm::Value* first =
        builder.CreateBinaryIntrinsic(llvm::Intrinsic::umax, planes.first, planes.low);
    llvm::BasicBlock* before = builder.GetInsertBlock();
    auto* turn = llvm::BasicBlock::Create(builder.getContext(), "", before->getParent());
    auto* after = llvm::BasicBlock::Create(builder.getContext(), "", before->getParent());
    llvm::Value* end = builder.CreateBinaryIntrinsic(
        llvm::Intrinsic::umin, add(planes.first, number(std::ssize(planes.offsets))), planes.high);
    builder.CreateBr(turn);
    builder.SetInsertPoint(turn);
    llvm::PHINode* position = builder.CreatePHI(type_, 2);
    tile[2] = {index_at(planes, position)};
    run_in_lockstep(builder, *kernel_, arguments_, tile);
    llvm::Value* next = add(position, number(1));
    position->addIncoming(first, before);
    position->addIncoming(next, builder.GetInsertBlock());
    llvm::MDNode* rolled =
        llvm::MDNode::get(builder.getContext(),
                          llvm::MDString::get(builder.getContext(), "llvm.loop.unroll.disable"));
    builder.CreateCondBr(builder.CreateICmpULT(next, end), turn, after)
        ->setMetadata(llvm::LLVMContext::MD_loop, llvm::makePostTransformationMetadata(
                                                      builder.getContext(), nullptr, {}, {rolled}));
    builder.SetInsertPoint(after);
  }

private:
  llvm::Value* number(std::int64_t value) const {
    return llvm::ConstantInt::getSigned(type_, value);
  }
  llvm::Value* add(llvm::Value* a, llvm::Value* b) const {
    return builder_->CreateAdd(a, b, "", true, kernel_->is_narrow());
  }
  llvm::Value* multiply(llvm::Value* a, llvm::Value* b) const {
    return builder_->CreateMul(a, b, "", true, kernel_->is_narrow());
  }
  llvm::Value* widen(llvm::Value* value) const {
    return builder_->CreateZExt(value, builder_->getInt64Ty(), "", true);
  }
  llvm::Value* index_at(const Span& span, llvm::Value* position) const {
    return kernel_->is_narrow() ? widen(add(span.base, position))
                                : builder_->CreateAdd(span.base, position);
  }

  Builder* builder_;
  const Kernel* kernel_;
  llvm::Value* arguments_;
  llvm::IntegerType* type_;
};

} // namespace

void cover_box(Builder& builder, const Kernel& kernel, llvm::Value* arguments, const Tile& tile,
               const Threads& threads) {
  const auto new_block = [&] {
    return llvm::BasicBlock::Create(builder.getContext(), "",
                                    builder.GetInsertBlock()->getParent());
  };
  const Cover cover(builder, kernel, arguments);
  const std::array spans{cover.span(threads, 0, tile.lanes, tile.repeats),
                         cover.span(threads, 1, tile.rows, 1),
                         cover.span(threads, 2, tile.planes, 1)};
  llvm::Value* whole = builder.getTrue();
  for (const Span& span : spans)
    whole = builder.CreateAnd(
        {whole, cover.holds(span, span.offsets.front()), cover.holds(span, span.offsets.back())});
  if (tile.tests_groups) {
    llvm::Value* group = builder.getTrue();
    for (const Span& span : spans)
      group = builder.CreateAnd({group, builder.CreateIsNull(span.low),
                                 builder.CreateICmpULE(span.group_end, span.high)});
    whole = builder.CreateOr(group, whole);
  }
  llvm::BasicBlock* inside = new_block();
  llvm::BasicBlock* edge = new_block();
  // The usual path comes first, or a short kernel would wait for a second fetch of instructions.
  llvm::Value* cut = builder.CreateNot(whole);
  if (tile.size() > 1) {
    // A thread that lies wholly beyond a row has nothing to do, and need not take others along.
    llvm::Value* is_partial = cut;
    for (const Span& span : llvm::ArrayRef(spans).take_front(kernel.axes > 1 ? kernel.axes : 0))
      is_partial = builder.CreateAnd(is_partial, builder.CreateICmpULT(span.first, span.high));
    llvm::Value* any_is_partial = threads.any_nearby(builder, is_partial);
    cut = kernel.axes > 1 ? builder.CreateOr(cut, any_is_partial) : any_is_partial;
  }
  builder.CreateCondBr(cut, edge, inside,
                       llvm::MDBuilder(builder.getContext()).createUnlikelyBranchWeights());

  builder.SetInsertPoint(inside);
  const std::array indices{cover.indices(spans[0]), cover.indices(spans[1]),
                           cover.indices(spans[2])};
  if (tile.size() > 1)
    run_in_lockstep(builder, kernel, arguments, indices);
  else
    builder.CreateCall(kernel.body, parameters_for(builder, arguments,
                                                   {indices[0][0], indices[1][0], indices[2][0]}));
  builder.CreateRetVoid();

  builder.SetInsertPoint(edge);
  if (tile.size() > 1) {
    llvm::Value* any = builder.getTrue();
    for (const Span& span : spans) {
      Values held;
      for (llvm::Value* offset : span.offsets) held.push_back(cover.holds(span, offset));
      any = builder.CreateAnd(any, builder.CreateOr(held));
    }
    llvm::BasicBlock* partial = new_block();
    llvm::BasicBlock* done = new_block();
    builder.CreateCondBr(any, partial, done);
    builder.SetInsertPoint(partial);
    cover.run_at_edge(spans);
    builder.CreateBr(done);
    builder.SetInsertPoint(done);
  }
  builder.CreateRetVoid();
}

llvm::Instruction* cover_box_in_turns(Builder& builder, const Kernel& kernel,
                                      llvm::Value* arguments, std::uint32_t most_groups,
                                      const Threads& threads) {
  // Positions count from the box's start. A narrow one leaves room for a last turn.
  llvm::Type* type = builder.getIntNTy(kernel.is_narrow() ? 32 : 64);
  const auto widen = [&](llvm::Value* value) { return builder.CreateZExt(value, type); };
  struct Axis {
    llvm::Value* begin;
    llvm::Value* first;
    llvm::Value* extent;
    llvm::Value* stride;
  };
  llvm::SmallVector<Axis> axes;
  llvm::Value* groups = llvm::ConstantInt::get(type, most_groups);
  for (unsigned axis = 0; axis < kernel.axes; ++axis) {
    llvm::Value* begin = load_begin(builder, kernel, arguments, type, axis);
    llvm::Value* extent =
        builder.CreateSub(load_end(builder, kernel, arguments, type, axis), begin);
    llvm::Value* width = widen(threads.group_size(builder, axis));
    llvm::Value* start = builder.CreateMul(widen(threads.group_id(builder, axis)), width);
    axes.push_back({begin, builder.CreateAdd(start, widen(threads.thread_id(builder, axis))),
                    extent, builder.CreateMul(groups, width)});
    llvm::Value* one = llvm::ConstantInt::get(type, 1);
    llvm::Value* needed =
        builder.CreateAdd(builder.CreateUDiv(builder.CreateSub(extent, one), width), one);
    groups = builder.CreateUDiv(
        groups, builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, groups, needed));
  }

  Values indices(3, builder.getInt64(0));
  const auto move_to = [&](unsigned axis, llvm::Value* position) {
    indices[axis] =
        builder.CreateSExt(builder.CreateNSWAdd(axes[axis].begin, position), builder.getInt64Ty());
  };
  constexpr unsigned longest_unrolled = 100;
  const unsigned together =
      has_loop(*kernel.body) || kernel.body->getInstructionCount() > longest_unrolled ? 1 : 8;
  llvm::Instruction* before_turns = nullptr;
  // The groups go to the first axes, which leaves the last one with the turns.
  const std::function<void(unsigned)> cover = [&](unsigned axis) {
    auto [begin, first, extent, stride] = axes[axis];
    if (axis + 1 < kernel.axes) {
      counted_loop(builder, first, extent, stride, [&](llvm::Value* position) {
        move_to(axis, position);
        cover(axis + 1);
      });
      return;
    }
    const auto times = [&](unsigned count) {
      return builder.CreateMul(axes[axis].stride, llvm::ConstantInt::get(type, count));
    };
    const auto run_at = [&](llvm::Value* position) {
      move_to(axis, position);
      builder.CreateCall(kernel.body, parameters_for(builder, arguments, indices));
    };
    if (together > 1) {
      const llvm::BranchInst& test =
          counted_loop(builder, first, builder.CreateSub(extent, times(together - 1)),
                       times(together), [&](llvm::Value* position) {
                         before_turns = builder.CreateIntrinsic(llvm::Intrinsic::donothing, {});
                         for (unsigned turn = 0; turn < together; ++turn)
                           run_at(builder.CreateNSWAdd(position, times(turn)));
                       });
      first = llvm::cast<llvm::User>(test.getCondition())->getOperand(0);
    }
    counted_loop(builder, first, extent, stride, run_at);
  };
  cover(0);
  return before_turns;
}

void cover_grid(Builder& builder, const Kernel& kernel, llvm::Value* arguments,
                const Threads& threads) {
  llvm::Type* type = builder.getIntNTy(kernel.is_narrow() ? 32 : 64);
  Values groups;
  for (unsigned axis = 0; axis < 3; ++axis) {
    llvm::Value* group = builder.CreateAdd(
        load_begin(builder, kernel, arguments, type, axis),
        builder.CreateZExt(threads.group_id(builder, axis), type), "", true, true);
    groups.push_back(builder.CreateZExt(group, builder.getInt64Ty(), "", true));
  }
  builder.CreateCall(kernel.body, parameters_for(builder, arguments, groups));
  builder.CreateRetVoid();
}

} // namespace weft::detail::compiler
