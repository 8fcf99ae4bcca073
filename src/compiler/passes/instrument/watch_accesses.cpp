#include "compiler/passes/instrument/watch_accesses.hpp"

#include "compiler/intrinsics.hpp"
#include "compiler/passes/instrument/check_indices.hpp"
#include "compiler/refusal.hpp"
#include "contract/report.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace weft::detail::compiler {

namespace {

using contract::Watch;
using Kind = Object::Kind;

bool all_are(const Places& places, Kind kind) {
  return llvm::all_of(places, [&](const Place& place) { return place.object.kind == kind; });
}

bool acquires(const llvm::Instruction& instruction) {
  using llvm::isAcquireOrStronger;
  if (const auto* fence = llvm::dyn_cast<llvm::FenceInst>(&instruction))
    return isAcquireOrStronger(fence->getOrdering());
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction))
    return isAcquireOrStronger(load->getOrdering());
  if (const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction))
    return isAcquireOrStronger(update->getOrdering());
  const auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction);
  return exchange != nullptr && isAcquireOrStronger(exchange->getMergedOrdering());
}

/// Whether nothing is computed straight from what it reads.
bool only_moves(const llvm::Instruction& instruction) {
  return !instruction.isAtomic() && !instruction.getType()->isFPOrFPVectorTy() &&
         llvm::none_of(instruction.users(),
                       llvm::IsaPred<llvm::BinaryOperator, llvm::CmpInst, llvm::SExtInst,
                                     llvm::SIToFPInst, llvm::UIToFPInst, llvm::GetElementPtrInst>);
}

/// Whether it is read only to keep the neighbours of a bit-field that is being written.
bool is_written_back(const llvm::Instruction& instruction) {
  const llvm::Value* address = llvm::getLoadStorePointerOperand(&instruction);
  if (!instruction.hasOneUser() || instruction.user_back()->getOpcode() != llvm::Instruction::And)
    return false;
  // Several fields may be set before the one store.
  const llvm::Instruction* value = instruction.user_back();
  while (value->isBitwiseLogicOp() && value->hasOneUser()) value = value->user_back();
  return llvm::getLoadStorePointerOperand(value) == address ||
         llvm::any_of(value->users(), [&](const llvm::User* user) {
           return llvm::getLoadStorePointerOperand(user) == address;
         });
}

class Marker {
public:
  Marker(llvm::Function& body, const contract::Description& description,
         std::vector<Watch>& watches)
      : description_(description), points_to_(body, description), watches_(watches) {}

  void visit(llvm::Instruction& instruction) {
    for (const Access& access : accesses_of(instruction)) visit(instruction, access);
    if (acquires(instruction)) mark(instruction, {.kind = Watch::Kind::acquire});
    if (callee_name(instruction) == intrinsic::barrier)
      mark(instruction, {.kind = Watch::Kind::barrier});
    if (llvm::is_contained({intrinsic::subgroup_barrier, intrinsic::row_barrier},
                           callee_name(instruction)))
      mark(instruction, {.kind = Watch::Kind::subgroup_barrier});
  }

private:
  void visit(llvm::Instruction& instruction, const Access& access) {
    const Places places = points_to_.of(access);
    if (!places.has(Kind::captured) && !places.has(Kind::shared) && !places.has(Kind::unknown))
      return;
    Watch watch{.memory = all_are(places, Kind::captured) ? Watch::Memory::array
                          : all_are(places, Kind::shared) ? Watch::Memory::local
                                                          : Watch::Memory::unknown,
                .reads = access.reads && !(access.writes && is_exchange(instruction)),
                .writes = access.writes,
                .is_atomic = instruction.isAtomic() || instruction.isVolatile(),
                .capture = captures_among(places, description_)};
    for (const Place& place : places)
      if (place.object.kind == Kind::captured && only_moves(instruction))
        watch.may_be_padding |=
            access.size != description_.pointers[place.object.number].element_size;
    watch.may_be_padding |= llvm::isa<llvm::LoadInst>(instruction) && is_written_back(instruction);
    mark(instruction, std::move(watch), &access);
  }

  static bool is_exchange(const llvm::Instruction& instruction) {
    const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction);
    return update != nullptr && update->getOperation() == llvm::AtomicRMWInst::Xchg;
  }

  void mark(llvm::Instruction& before, Watch watch, const Access* access = nullptr) {
    llvm::IRBuilder<> builder(&before);
    llvm::Value* address = llvm::Constant::getNullValue(builder.getPtrTy());
    llvm::Value* bytes = builder.getInt64(0);
    if (access != nullptr) {
      address = access->address->get();
      bytes = access->size ? builder.getInt64(*access->size)
                           : builder.CreateZExt(llvm::cast<llvm::MemIntrinsic>(before).getLength(),
                                                builder.getInt64Ty());
    }
    call_intrinsic(builder, intrinsic::watch, builder.getVoidTy(),
                   {builder.getInt32(static_cast<std::uint32_t>(watches_.size())), address, bytes});
    watch.place = place_of(before);
    watches_.push_back(std::move(watch));
  }

  const contract::Description& description_;
  PointsTo points_to_;
  std::vector<Watch>& watches_;
};

llvm::Value* item_number(llvm::IRBuilder<>& builder, const Kernel& kernel) {
  llvm::Value* number = builder.getInt64(0);
  for (const unsigned axis : {2U, 1U, 0U})
    if (kernel.is_grid && kernel.group_size().at(axis) > 1)
      number = builder.CreateAdd(
          builder.CreateMul(number, builder.getInt64(kernel.group_size().at(axis))),
          call_intrinsic(builder, intrinsic::local_id, builder.getInt64Ty(),
                         {builder.getInt32(axis)}));
  return number;
}

void call_watcher(llvm::IRBuilder<>& builder, llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::Value* report = load_header(builder, arguments.front(), builder.getPtrTy(),
                                    offsetof(contract::LaunchHeader, report));
  llvm::Value* watcher =
      load_header(builder, report, builder.getPtrTy(), offsetof(contract::ReportHeader, watcher));
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  builder
      .CreateCall(llvm::FunctionType::get(builder.getVoidTy(), types, false), watcher, arguments)
      ->setDoesNotThrow();
}

} // namespace

void mark_watches(llvm::Function& body, const contract::Description& description,
                  std::vector<Watch>& watches) {
  Marker marker(body, description, watches);
  for (llvm::Instruction& instruction : llvm::instructions(body)) marker.visit(instruction);
}

bool lower_watches(const Kernel& kernel, bool can_call_host) {
  const bool watched = can_call_host && !kernel.request->analysis.plan.watches.empty();
  replace_calls(
      kernel.module(), intrinsic::watch, [&](llvm::IRBuilder<>& builder, llvm::CallBase& mark) {
        if (watched)
          call_watcher(builder, {kernel.arguments(), mark.getArgOperand(0), mark.getArgOperand(1),
                                 mark.getArgOperand(2), kernel.index(0), kernel.index(1),
                                 kernel.index(2), item_number(builder, kernel)});
        return nullptr;
      });
  return watched;
}

void tell_watcher_of_divergence(llvm::IRBuilder<>& builder, llvm::Value* arguments) {
  llvm::Value* zero = builder.getInt64(0);
  call_watcher(builder,
               {arguments, builder.getInt32(contract::none),
                llvm::Constant::getNullValue(builder.getPtrTy()), zero, zero, zero, zero, zero});
}

} // namespace weft::detail::compiler
