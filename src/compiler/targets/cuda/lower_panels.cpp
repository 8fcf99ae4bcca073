#include "compiler/targets/cuda/lower_panels.hpp"

#include "compiler/intrinsics.hpp"
#include "compiler/passes/lower/fragment_operands.hpp"
#include "compiler/targets/cuda/assembly.hpp"
#include "compiler/targets/cuda/asynchronous_copies.hpp"
#include "compiler/targets/gpu_target.hpp"

#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/FormatVariadic.h>

namespace weft::detail::compiler {

using namespace llvm;

namespace {

using Builder = IRBuilder<>;

constexpr unsigned totals_in_lane = 128;
constexpr unsigned line_bytes = 128;
/// The lines of a panel, and the halves in each.
constexpr unsigned panel_side = 64;
constexpr unsigned instruction_depth = 16;

/// Tells the instruction of lines that are swizzled in eights. `across` is the distance to the next
/// panel, if it reads several.
Value* describe_panel(Builder& builder, Value* first, std::uint64_t across) {
  constexpr std::uint64_t swizzled_lines = std::uint64_t{1} << 62;
  constexpr std::uint64_t down = 8 * line_bytes;
  Value* address = builder.CreatePtrToInt(
      builder.CreateAddrSpaceCast(first, builder.getPtrTy(local_space)), builder.getInt64Ty());
  return builder.CreateOr(builder.CreateLShr(builder.CreateAnd(address, 0x3ffff), 4),
                          swizzled_lines | down >> 4 << 32 | across >> 4 << 16);
}

/// The totals are the first operands, and again the next. Then come the panels.
std::string product_text(bool is_bfloat) {
  const std::string totals =
      join(map_range(seq(totals_in_lane), [](unsigned each) { return "$" + std::to_string(each); }),
           ", ");
  std::string text = "{ .reg .b64 a, b; wgmma.fence.sync.aligned;";
  for (unsigned depth = 0; depth < panel_side; depth += instruction_depth)
    text += formatv(" add.s64 a, ${0}, {1}; add.s64 b, ${2}, {3};"
                    " wgmma.mma_async.sync.aligned.m64n256k16.f32.{4}.{4} {{{5}}, a, b,"
                    " 1, 1, 1, 0, 1;",
                    2 * totals_in_lane, 2 * depth >> 4, 2 * totals_in_lane + 1,
                    line_bytes * depth >> 4, is_bfloat ? "bf16" : "f16", totals);
  return text + " wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; }";
}

Value* multiply(Builder& builder, CallBase& call) {
  Value* totals = call.getArgOperand(3);
  SmallVector<Value*> operands = load_totals(builder, totals, totals_in_lane);
  operands.push_back(describe_panel(builder, call.getArgOperand(1), contract::wide_access_bytes));
  operands.push_back(describe_panel(builder, call.getArgOperand(2), panel_side * line_bytes));
  std::string outputs;
  std::string inputs;
  for (const unsigned each : seq(totals_in_lane)) {
    outputs += "=f,";
    inputs += std::to_string(each) + ",";
  }
  Type* sums =
      StructType::get(builder.getContext(), std::vector(totals_in_lane, builder.getFloatTy()));
  store_totals(builder, totals,
               run_assembly(builder, sums, product_text(constant_argument(call, 0) != 0),
                            outputs + inputs + "l,l", operands));
  return nullptr;
}

Value* send(Builder& builder, CallBase& call) {
  auto* load = dyn_cast<LoadInst>(call.getArgOperand(0));
  auto* store = call.hasOneUse() ? dyn_cast<StoreInst>(call.user_back()) : nullptr;
  if (load == nullptr || store == nullptr || !load->isSimple() || !store->isSimple() ||
      std::min(load->getAlign(), store->getAlign()) < contract::wide_access_bytes ||
      !load->hasMetadata(LLVMContext::MD_invariant_load) ||
      getUnderlyingObject(load->getPointerOperand(), 0)->getType()->getPointerAddressSpace() !=
          global_space ||
      !is_local_memory(store->getPointerOperand()))
    return call.getArgOperand(0);
  builder.SetInsertPoint(store);
  start_copy(builder,
             builder.CreateAddrSpaceCast(store->getPointerOperand(), builder.getPtrTy(local_space)),
             builder.CreateAddrSpaceCast(load->getPointerOperand(), builder.getPtrTy(global_space)),
             builder.getTrue());
  store->eraseFromParent();
  return nullptr;
}

Value* await(Builder& builder, CallBase& call) {
  await_copies(builder, constant_argument(call, 0));
  // `wgmma` reads shared memory by another way than loads do.
  run_assembly(builder, builder.getVoidTy(), "fence.proxy.async.shared::cta;", "", {});
  return nullptr;
}

} // namespace

void lower_panels(Module& module) {
  replace_calls(module, intrinsic::in_transit, send);
  replace_calls(module, intrinsic::await_transit, await);
  replace_calls(module, intrinsic::multiply_panels, multiply);
}

bool multiplies_panels(Module& module) {
  return any_of(module, [](Function& function) {
    return any_of(instructions(function), [](const Instruction& instruction) {
      const auto* call = dyn_cast<CallBase>(&instruction);
      return call != nullptr && call->isInlineAsm() &&
             cast<InlineAsm>(call->getCalledOperand())->getAsmString().contains("wgmma");
    });
  });
}

} // namespace weft::detail::compiler
