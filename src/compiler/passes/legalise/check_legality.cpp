#include "compiler/passes/legalise/check_legality.hpp"

#include "compiler/intrinsics.hpp"
#include "compiler/passes/legalise/devirtualise.hpp"
#include "compiler/passes/legalise/link_units.hpp"
#include "compiler/passes/plan/lower_prints.hpp"
#include "compiler/system_library.hpp"
#include "support/starts_with_any.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace weft::detail::compiler {

namespace {

/// The LLVM intrinsics that every back end lowers without help.
bool is_portable(llvm::Intrinsic::ID id) {
  using namespace llvm::Intrinsic;
  using llvm::Intrinsic::abs, llvm::Intrinsic::memcpy, llvm::Intrinsic::memmove,
      llvm::Intrinsic::memset; // Not the C library's.
  // clang-format off
  constexpr ID portable[] = {
      assume, expect, expect_with_probability, experimental_noalias_scope_decl, lifetime_start,
      lifetime_end, invariant_start, invariant_end, is_constant, objectsize, sideeffect, donothing,
      launder_invariant_group, strip_invariant_group, ptrmask, memcpy, memcpy_inline, memmove,
      memset, memset_inline, abs, smin, smax, umin, umax, scmp, ucmp, ctlz, cttz, ctpop, bswap,
      bitreverse, fshl, fshr, sadd_with_overflow, uadd_with_overflow, ssub_with_overflow,
      usub_with_overflow, smul_with_overflow, umul_with_overflow, sadd_sat, uadd_sat, ssub_sat,
      usub_sat, fptosi_sat, fptoui_sat, fabs, copysign, sqrt, fma, fmuladd, floor, ceil, trunc,
      rint, nearbyint, round, roundeven, minnum, maxnum, minimum, maximum, minimumnum, maximumnum,
      canonicalize, is_fpclass, arithmetic_fence, vector_reduce_add, vector_reduce_mul,
      vector_reduce_and, vector_reduce_or, vector_reduce_xor, vector_reduce_smin,
      vector_reduce_smax, vector_reduce_umin, vector_reduce_umax, vector_reduce_fadd,
      vector_reduce_fmul, vector_reduce_fmin, vector_reduce_fmax};
  // clang-format on
  return llvm::is_contained(portable, id);
}

bool allocates(llvm::StringRef symbol) {
  return symbol.starts_with("_Znw") || symbol.starts_with("_Zna") || symbol.starts_with("_Zdl") ||
         symbol.starts_with("_Zda") ||
         llvm::is_contained({"malloc", "calloc", "realloc", "free", "aligned_alloc",
                             "posix_memalign", "memalign", "strdup"},
                            symbol);
}

bool needs_a_group(llvm::StringRef name) {
  using namespace intrinsic;
  return !llvm::is_contained({fail, independent, constant, traversal, visit, permuted, thread_hint,
                              subgroup_size, intrinsic::index},
                             name);
}

bool is_too_wide(const llvm::Type* type) {
  return type->getScalarType()->isX86_FP80Ty() || type->getScalarType()->isFP128Ty();
}

bool launches(llvm::StringRef symbol) {
  return starts_with_any(
      symbol, {"weft_kernel_site", "_ZN4weft6detail8run_loop", "_ZN4weft6detail8run_grid"});
}

constexpr const char* nested_launch_advice =
    "Only the host can. Write the inner one as a plain loop, or give the outer one a Shape with "
    "both extents.";

/// What to do about a function that a kernel cannot have.
std::string advice_for(llvm::StringRef symbol) {
  const std::string signature = llvm::demangle(symbol);
  const llvm::StringRef name = signature;
  if (name == "weft::synchronize()")
    return "Only the host can wait. In a kernel, use a group's barrier() or weft::fence().";
  if (starts_with_any(symbol, {"_ZN4weft", "_ZNK4weft", "weft_"}))
    return "That part of Weft is for the host. In a kernel, use x[i] and *scalar, and plain loops.";
  if (name.contains("ostream") || llvm::is_contained({"fwrite", "fflush"}, name))
    return "Print with printf, or with fprintf to stderr.";
  if (llvm::is_contained({"rand", "random", "drand48"}, name)) return "Use weft::Random.";
  if (symbol.starts_with("numba_"))
    return "Numba has that only for the host. Compute it there, and pass it as an argument.";
  if (const std::string library = system_library_of(symbol); !library.empty())
    return "It is in the system's " + library +
           ", which only the host can run. Call it there and capture the result, or write a "
           "version of your own for kernels.";
  return "Build its source file with `weft c++`, or in a CMake target that links weft::weft. Or "
         "call it on the host, and capture the result.";
}

std::string quoted(llvm::StringRef symbol) { return "`" + readable_symbol(symbol) + "`"; }

std::string host_work_of(llvm::StringRef symbol) {
  if (launches(symbol)) return "launches a kernel";
  return allocates(symbol) ? "allocates heap memory" : "calls " + quoted(symbol);
}

class Checker {
public:
  void check(const llvm::Instruction& instruction) {
    current_ = &instruction;
    const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    if (call != nullptr) check_call(*call);
    if (const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction))
      check_variable(*variable);
    if (instruction.isAtomic() && !llvm::isa<llvm::FenceInst>(instruction)) check_atomic();
    if (llvm::isa<llvm::IndirectBrInst, llvm::VAArgInst>(instruction))
      add(std::string("it uses `") + instruction.getOpcodeName() + "`, which devices lack", "");

    bool too_wide = is_too_wide(instruction.getType());
    for (const llvm::Use& operand : instruction.operands()) {
      too_wide |= is_too_wide(operand->getType());
      if (call == nullptr || !call->isCallee(&operand)) check_constant(*operand);
    }
    if (too_wide) add("it computes in `long double`, which GPUs lack", "Use `double`.");
  }

  std::vector<Problem> take() {
    // What else a launch calls and keeps would only bury the cause.
    const auto launch = llvm::find_if(
        problems_, [](const Problem& problem) { return problem.advice == nested_launch_advice; });
    return launch != problems_.end() ? std::vector{*launch} : std::move(problems_);
  }

private:
  void add(const std::string& what, const std::string& advice) {
    if (llvm::none_of(problems_, [&](const Problem& known) { return known.what == what; }))
      problems_.push_back({what, place_of(*current_), advice});
  }

  void check_call(const llvm::CallBase& call) {
    const llvm::Function* callee = call.getCalledFunction();
    const llvm::StringRef symbol = callee_name(call);
    if (call.isInlineAsm()) {
      add("it uses inline assembly", "Put it in a branch that `weft::in_kernel()` rules out.");
    } else if (llvm::isa<llvm::ConstantExpr>(call.getCalledOperand())) {
      add("it calls, through a pointer, a function for which the program holds no device code",
          "Build its source file with `weft c++`. It may not always allocate, launch or do I/O. "
          "Wrap a library's function in a lambda.");
    } else if (callee == nullptr) {
      add("it makes an indirect call, through a function pointer, a std::function or a virtual "
          "function whose target is unknown",
          "The target must be the same for every item, and read from the host's memory.");
    } else if (symbol == intrinsic::refuse) {
      llvm::StringRef why;
      llvm::getConstantStringInfo(call.getArgOperand(0), why);
      add(why.str(), "A throw ends the item with a KernelError: catch that on the host.");
    } else if (launches(symbol)) {
      add("it launches a kernel", nested_launch_advice);
    } else if (is_weft_intrinsic(symbol)) {
      if (needs_a_group(symbol) && call.getFunction()->arg_size() > 1)
        add("it uses a group's items, barriers or local memory, which a for_each does not have",
            "Use weft::launch.");
    } else if (is_print(call)) {
      if (const std::string why = print_problem(call); !why.empty()) add(why, "");
    } else if (callee->isIntrinsic()) {
      check_intrinsic(*callee);
    } else if (allocates(symbol)) {
      if (place_of(call).find("Eigen::internal::") != std::string::npos)
        return add("it uses one of Eigen's routines for large matrices, which allocate",
                   "Use lazyProduct for a product, and loops for the rest.");
      add("it allocates or frees heap memory",
          "Use a std::array, or allocate an Array on the host and capture that.");
    } else if (!callee->isDeclaration()) {
      if (callee->isVarArg())
        add("it calls " + quoted(symbol) + ", a variadic function", "Use a variadic template.");
      else
        add("it uses recursion of unknown depth, in " + quoted(symbol), "Rewrite it as a loop.");
    } else if (symbol.starts_with("__cxa_guard_")) {
      add("it uses a static variable that is initialised at run time",
          "Make it constexpr, or compute it on the host and capture it.");
    } else if (callee->hasFnAttribute(contract::host_only_attribute)) {
      const llvm::StringRef culprit =
          callee->getFnAttribute(contract::host_only_attribute).getValueAsString();
      add("it calls " + quoted(symbol) + ", which always " + host_work_of(culprit),
          launches(culprit) ? nested_launch_advice
                            : "Call it on the host, and capture the result.");
    } else if (!symbol.starts_with(intrinsic::library_prefix)) {
      add("it calls " + quoted(symbol) + ", for which the program holds no device code",
          advice_for(symbol));
    }
  }

  void check_intrinsic(const llvm::Function& callee) {
    const llvm::Intrinsic::ID id = callee.getIntrinsicID();
    // Another problem names the variable that these are for.
    if (is_portable(id) || id == llvm::Intrinsic::threadlocal_address ||
        id == llvm::Intrinsic::stacksave || id == llvm::Intrinsic::stackrestore)
      return;
    if (callee.getName().starts_with("llvm.experimental.constrained."))
      add("it was built for a floating-point environment that can change",
          "Build it without -frounding-math and -ffp-model=strict.");
    else
      add("it uses the built-in operation `" + callee.getName().str() + "`, which devices lack",
          "Write it in plain C++.");
  }

  void check_variable(const llvm::AllocaInst& variable) {
    const std::optional<llvm::TypeSize> size = variable.getAllocationSize(variable.getDataLayout());
    if (!size || !variable.isStaticAlloca())
      return add("it has an array whose length is unknown until it runs",
                 "Give the array a constant length.");
    private_bytes_ += size->getFixedValue();
    if (private_bytes_ > max_private_bytes)
      add("its variables take more than " + std::to_string(max_private_bytes >> 10) +
              " KiB for each item",
          "Keep the data in an Array.");
  }

  void check_atomic() {
    const llvm::Type* cell = llvm::isa<llvm::LoadInst>(current_) ? current_->getType()
                             : llvm::isa<llvm::StoreInst>(current_)
                                 ? current_->getOperand(0)->getType()
                                 : current_->getOperand(1)->getType();
    if (cell->getPrimitiveSizeInBits() > 64) add("it uses an atomic of more than 8 bytes", "");
  }

  void check_constant(const llvm::Value& value, bool in_table = false) {
    const auto* constant = llvm::dyn_cast<llvm::Constant>(&value);
    if (constant == nullptr || !seen_.at(in_table ? 1 : 0).insert(constant).second) return;
    const llvm::StringRef symbol = constant->getName();
    if (llvm::isa<llvm::Function>(constant))
      return add("it keeps a pointer to the function " + quoted(symbol),
                 "Call it directly, or choose between functions with `if` or `switch`.");
    if (const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(constant)) {
      // Virtual tables are emptied later, and a guard's problem is that of its variable.
      if (symbol.starts_with("_ZTV") || symbol.starts_with("_ZGV") || is_receiver(*global)) return;
      if (global->isThreadLocal())
        return add("it uses the thread_local variable " + quoted(symbol),
                   "Copy it to a local variable on the host, and capture that.");
      if (place_of_variable(*global) && in_table)
        return add("it reaches the global variable " + quoted(symbol) +
                       " through a constant that holds its address",
                   "Name the variable itself.");
      if (!place_of_variable(*global) && !(global->isConstant() && global->hasInitializer()))
        return add("it uses the global variable " + quoted(symbol) +
                       ", which is too large to copy, or whose size this file does not know",
                   "Declare it with its size, or put the data in an Array.");
      in_table = true;
    }
    for (const llvm::Value* operand : constant->operands()) check_constant(*operand, in_table);
  }

  std::vector<Problem> problems_;
  std::array<llvm::SmallPtrSet<const llvm::Constant*, 32>, 2> seen_; ///< By `in_table`.
  const llvm::Instruction* current_ = nullptr;
  std::uint64_t private_bytes_ = 0;
};

} // namespace

std::vector<Problem> check_legality(const llvm::Function& body) {
  Checker checker;
  for (const llvm::Instruction& instruction : llvm::instructions(body)) checker.check(instruction);
  return checker.take();
}

} // namespace weft::detail::compiler
