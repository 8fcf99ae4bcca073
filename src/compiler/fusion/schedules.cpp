#include "compiler/fusion/schedules.hpp"

#include "compiler/analysis/affine_addresses.hpp"
#include "compiler/analysis/points_to.hpp"
#include "compiler/counted_loop.hpp"
#include "compiler/intrinsics.hpp"
#include "compiler/passes/legalise/flatten.hpp"

namespace weft::detail::compiler {

namespace {

using contract::FusedHeader;
using contract::IndexBox;
using contract::Keeping;
using contract::Schedule;
using llvm::Value;
using Values = llvm::SmallVector<Value*>;

unsigned axes_of(const Parts& parts, Schedule schedule) {
  if (schedule == Schedule::visits) return parts.all().back().analysis->plan.axes;
  if (schedule != Schedule::elements) return schedule == Schedule::rows_in_loop ? 1 : 0;
  unsigned axes = 0;
  for (const Part& part : parts.all()) axes = std::max<unsigned>(axes, part.analysis->plan.axes);
  return axes;
}

class Scheduler {
public:
  Scheduler(llvm::Module& module, const Parts& parts, const contract::Recipe& recipe)
      : parts_(parts), recipe_(recipe), builder_(module.getContext()) {
    llvm::SmallVector<llvm::Type*> parameters{builder_.getPtrTy()};
    parameters.append(axes_of(parts, recipe.schedule), builder_.getInt64Ty());
    body_ =
        llvm::Function::Create(llvm::FunctionType::get(builder_.getVoidTy(), parameters, false),
                               llvm::GlobalValue::ExternalLinkage, contract::body_symbol, module);
    body_->setDoesNotThrow();
    body_->setMustProgress();
    for (const Part& part : parts.all()) {
      if (part.function->hasFnAttribute(rewritten_mark)) body_->addFnAttr(rewritten_mark);
      if (!part.function->mustProgress()) body_->removeFnAttr(llvm::Attribute::MustProgress);
    }
    builder_.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", body_));
    builder_.SetInsertPoint(builder_.CreateRetVoid());
  }

  llvm::Function& build() {
    switch (recipe_.schedule) {
    case Schedule::elements: run_at(own_indices(), parts_.all().size()); break;
    case Schedule::visits: run_at_visits(); break;
    case Schedule::one_group: run_in_one_group(); break;
    case Schedule::rows_in_loop: run_row(); break;
    case Schedule::rows_in_groups: run_rows_in_group(); break;
    }
    inline_everything(*body_);
    return *body_;
  }

private:
  Value* number(std::int64_t value) { return builder_.getInt64(value); }
  Value* closure_of(const Part& part) { return past(builder_, body_->getArg(0), part.offset); }

  Value* load_header(std::size_t offset) {
    return builder_.CreateLoad(builder_.getInt64Ty(),
                               past(builder_, body_->getArg(0), static_cast<std::int64_t>(offset)));
  }
  /// `member` is the offset of `IndexBox::begin` or `end`.
  Value* load_bound(std::size_t part, std::size_t member, unsigned axis) {
    return load_header(offsetof(FusedHeader, boxes) + part * sizeof(IndexBox) + member +
                       axis * sizeof(std::int64_t));
  }
  Value* begin_of(std::size_t part, unsigned axis) {
    return load_bound(part, offsetof(IndexBox, begin), axis);
  }
  Value* end_of(std::size_t part, unsigned axis) {
    return load_bound(part, offsetof(IndexBox, end), axis);
  }

  Indices own_indices() {
    Indices indices{number(0), number(0), number(0)};
    for (unsigned position = 1; position < body_->arg_size(); ++position)
      indices.at(body_->arg_size() - 1 - position) = body_->getArg(position);
    return indices;
  }

  void call(const Part& part, const Indices& indices, Values cells = {}) {
    Values arguments{closure_of(part), indices[0], indices[1], indices[2]};
    cells.resize(parts_.cells().size(), llvm::PoisonValue::get(builder_.getPtrTy()));
    arguments.append(cells);
    builder_.CreateCall(part.function, arguments);
  }

  /// Builds `step` so that it runs only within that part's box.
  void guard(std::size_t part, const Indices& indices, llvm::function_ref<void()> step) {
    if ((recipe_.guarded >> part & 1) == 0) return step();
    Value* inside = builder_.getTrue();
    for (unsigned axis = 0; axis < 3; ++axis)
      if (!llvm::isa<llvm::Constant>(indices[axis]))
        inside =
            builder_.CreateAnd({inside, builder_.CreateICmpSGE(indices[axis], begin_of(part, axis)),
                                builder_.CreateICmpSLT(indices[axis], end_of(part, axis))});
    llvm::Instruction* after = &*builder_.GetInsertPoint();
    builder_.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(inside, after->getIterator(), false));
    step();
    builder_.SetInsertPoint(after);
  }

  Value* in_memory(const Cell& cell, const Indices& indices) {
    return past(builder_,
                address_of_cell(builder_, closure_of(*cell.part), cell.part->analysis->description,
                                *cell.leader, indices),
                cell.low);
  }

  /// Runs the first `count` parts at one index, and returns its cells.
  Values run_at(const Indices& indices, std::size_t count) {
    const llvm::Align aligned(contract::wide_access_bytes);
    Values cells;
    for (const Cell& cell : parts_.cells()) {
      if (cell.keeping == Keeping::in_memory) {
        cells.push_back(in_memory(cell, indices));
        continue;
      }
      llvm::AllocaInst* variable =
          llvm::IRBuilder<>(&body_->front(), body_->front().begin())
              .CreateAlloca(llvm::ArrayType::get(builder_.getInt8Ty(), cell.high - cell.low));
      variable->setAlignment(aligned);
      cells.push_back(variable);
    }
    for (std::size_t part = 0; part < count; ++part)
      guard(part, indices, [&] { call(parts_.all()[part], indices, cells); });
    for (const auto& [cell, variable] : llvm::zip_equal(parts_.cells(), cells))
      if (cell.keeping == Keeping::forwarded)
        guard(cell.writer, indices, [&] {
          builder_.CreateMemCpy(in_memory(cell, indices), cell.alignment, variable, aligned,
                                cell.high - cell.low);
        });
    return cells;
  }

  void run_at_visits() {
    call(parts_.all().back(), own_indices());
    inline_everything(*body_);
    std::map<Value*, Values> cells_at;
    for (llvm::CallBase* visit : calls_in(*body_, intrinsic::visit)) {
      if (constant_argument(*visit, 1) != 0) continue;
      Indices indices{};
      llvm::transform(visits_of(*visit), indices.begin(),
                      [&](Value* index) { return index != nullptr ? index : number(0); });
      builder_.SetInsertPoint(visit->getNextNode());
      cells_at[visit] = run_at(indices, parts_.all().size() - 1);
    }
    if (cells_at.empty()) throw std::runtime_error("a reduction has no visit");
    for (llvm::CallBase* cell : calls_in(*body_, Parts::cell_call))
      replace(*cell, cells_at.at(cell->getArgOperand(1))[constant_argument(*cell, 0)]);
  }

  /// A loop whose iterations are independent.
  void repeat(Value* begin, Value* end, Value* stride, llvm::function_ref<void(Value*)> step) {
    llvm::BranchInst& test = counted_loop(builder_, begin, end, stride, step);
    if (recipe_.schedule != Schedule::rows_in_loop) return;
    llvm::IRBuilder<> builder(&test);
    test.setCondition(call_intrinsic(builder, intrinsic::independent, builder.getInt1Ty(),
                                     {test.getCondition()}));
  }

  void run_row() {
    Value* row = body_->getArg(1);
    for (const auto& [position, part] : llvm::enumerate(parts_.all()))
      if (part.analysis->plan.axes == 1)
        call(part, {row, number(0), number(0)});
      else
        repeat(begin_of(position, 0), end_of(position, 0), number(1),
               [&](Value* column) { call(part, {column, row, number(0)}); });
  }

  Value* ask(llvm::StringRef id) {
    return call_intrinsic(builder_, id, builder_.getInt64Ty(), {builder_.getInt32(0)});
  }

  void run_in_one_group() {
    llvm::Type* narrow = builder_.getInt32Ty();
    for (const auto& [position, part] : llvm::enumerate(parts_.all())) {
      if (position != 0) call_intrinsic(builder_, intrinsic::barrier, builder_.getVoidTy());
      const unsigned axes = part.analysis->plan.axes;
      Values extents;
      Value* count = builder_.getInt32(1);
      for (unsigned axis = 0; axis < axes; ++axis) {
        extents.push_back(builder_.CreateTrunc(
            builder_.CreateSub(end_of(position, axis), begin_of(position, axis)), narrow));
        count = builder_.CreateNUWMul(count, extents.back());
      }
      repeat(ask(intrinsic::local_id), builder_.CreateZExt(count, builder_.getInt64Ty()),
             number(contract::lone_group_size), [&](Value* place) {
               Indices indices{number(0), number(0), number(0)};
               Value* rest = builder_.CreateTrunc(place, narrow);
               for (unsigned axis = 0; axis < axes; ++axis) {
                 Value* along = axis + 1 < axes ? builder_.CreateURem(rest, extents[axis]) : rest;
                 rest = builder_.CreateUDiv(rest, extents[axis]);
                 indices[axis] = builder_.CreateNSWAdd(
                     begin_of(position, axis), builder_.CreateZExt(along, builder_.getInt64Ty()));
               }
               call(part, indices);
             });
    }
  }

  void run_rows_in_group() {
    // Neighbouring items share a row, so that their accesses coalesce.
    constexpr std::int64_t team = 32;
    constexpr std::int64_t items = contract::row_group_size;
    for (const auto& [position, part] : llvm::enumerate(parts_.all())) {
      if (position != 0) call_intrinsic(builder_, intrinsic::barrier, builder_.getVoidTy());
      const unsigned axes = part.analysis->plan.axes;
      if (axes == 0) {
        call(part, {number(0), number(0), number(0)});
        continue;
      }
      Value* item = ask(intrinsic::local_id);
      Value* rows = load_header(offsetof(FusedHeader, rows_per_group));
      Value* first = builder_.CreateNSWAdd(begin_of(position, axes - 1),
                                           builder_.CreateNSWMul(ask(intrinsic::group_id), rows));
      Value* last = builder_.CreateBinaryIntrinsic(
          llvm::Intrinsic::smin, builder_.CreateNSWAdd(first, rows), end_of(position, axes - 1));
      if (axes == 1) {
        repeat(builder_.CreateNSWAdd(first, item), last, number(items),
               [&](Value* row) { call(part, {row, number(0), number(0)}); });
        continue;
      }
      Value* sharers = builder_.CreateSelect(builder_.CreateICmpSLT(rows, number(items / team)),
                                             number(items), number(team));
      repeat(builder_.CreateNSWAdd(first, builder_.CreateUDiv(item, sharers)), last,
             builder_.CreateUDiv(number(items), sharers), [&](Value* row) {
               repeat(
                   builder_.CreateNSWAdd(begin_of(position, 0), builder_.CreateURem(item, sharers)),
                   end_of(position, 0), sharers,
                   [&](Value* column) { call(part, {column, row, number(0)}); });
             });
    }
  }

  const Parts& parts_;
  const contract::Recipe& recipe_;
  llvm::IRBuilder<> builder_;
  llvm::Function* body_;
};

} // namespace

llvm::Function& build_schedule(llvm::Module& module, const Parts& parts,
                               const contract::Recipe& recipe) {
  return Scheduler(module, parts, recipe).build();
}

} // namespace weft::detail::compiler
