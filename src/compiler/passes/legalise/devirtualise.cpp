#include "compiler/passes/legalise/devirtualise.hpp"

#include "compiler/intrinsics.hpp"
#include "compiler/passes/legalise/flatten.hpp"
#include "compiler/passes/legalise/link_units.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

namespace weft::detail::compiler {
namespace {

using namespace llvm;
using contract::Route;

constexpr StringLiteral receiver_prefix = "weft.receiver.";
/// A call that leads back to itself through a list of objects may never end.
constexpr std::size_t most_pins = 256;

bool is_word(const Value& value) {
  return isa<LoadInst>(value) && cast<LoadInst>(value).isSimple() &&
         value.getType()->isIntOrPtrTy() &&
         cast<LoadInst>(value).getDataLayout().getTypeStoreSize(value.getType()) <= 8;
}

bool is_indirect_call(const Instruction& instruction) {
  return isa<CallInst>(instruction) && cast<CallInst>(instruction).isIndirectCall();
}

/// Clang reads a member pointer's two words at once.
void split_loads_of_pairs(Function& body) {
  if (none_of(instructions(body), is_indirect_call)) return;
  for (Instruction& instruction : make_early_inc_range(instructions(body))) {
    auto* part = dyn_cast<ExtractValueInst>(&instruction);
    auto* whole = part != nullptr ? dyn_cast<LoadInst>(part->getAggregateOperand()) : nullptr;
    if (whole == nullptr || !whole->isSimple() || !whole->getType()->isStructTy() ||
        part->getNumIndices() != 1)
      continue;
    IRBuilder<> builder(whole);
    const std::uint64_t offset = body.getDataLayout()
                                     .getStructLayout(cast<StructType>(whole->getType()))
                                     ->getElementOffset(part->getIndices().front());
    replace(*part,
            builder.CreateAlignedLoad(
                part->getType(),
                builder.CreateInBoundsPtrAdd(whole->getPointerOperand(), builder.getInt64(offset)),
                commonAlignment(whole->getAlign(), offset)));
    if (whole->use_empty()) whole->eraseFromParent();
  }
}

class Devirtualiser {
public:
  Devirtualiser(Function& body, const contract::AnalysisRequest& request)
      : body_(body), request_(request) {}

  /// Returns whether anything changed.
  bool apply_pins() {
    std::vector<std::pair<Instruction*, const contract::Pin*>> pinned;
    for (Instruction& instruction : instructions(body_))
      if (const std::optional<Route> route = route_to_word(instruction))
        if (const contract::Pin* pin = pin_of(*route); pin != nullptr && pin->is_known)
          pinned.emplace_back(&instruction, pin);
    for (const auto& [word, pin] : pinned) replace_word(*word, *pin);

    for (CallInst* call : calls())
      if (isa<ConstantPointerNull>(call->getCalledOperand())) fail_at(*call);
    removeUnreachableBlocks(body_);
    for (CallInst* call : calls())
      if (const auto known = callees_.find(call->getCalledFunction()); known != callees_.end())
        name_receiver(*call, known->second);
    return !pinned.empty();
  }

  Devirtualised finish() {
    for (CallInst* call : calls())
      if (call->isIndirectCall()) ask_about(*call->getCalledOperand());
    if (request_.assumptions.pins.size() >= most_pins) result_.questions.clear();
    return std::move(result_);
  }

private:
  std::vector<CallInst*> calls() const {
    std::vector<CallInst*> all;
    for (Instruction& instruction : instructions(body_))
      if (auto* call = dyn_cast<CallInst>(&instruction)) all.push_back(call);
    return all;
  }

  const contract::Pin* pin_of(const Route& route) const {
    const auto& pins = request_.assumptions.pins;
    const auto found = std::ranges::find(pins, route, &contract::Pin::route);
    return found != pins.end() ? &*found : nullptr;
  }

  std::optional<Route> route_to_word(const Value& value) const {
    if (!is_word(value)) return std::nullopt;
    std::optional<Route> route = route_to(*cast<LoadInst>(value).getPointerOperand());
    if (route) route->word_bytes = body_.getDataLayout().getTypeStoreSize(value.getType());
    return route;
  }

  std::optional<Route> route_to(const Value& address) const {
    APInt distance(64, 0);
    const Value* base =
        address.stripAndAccumulateConstantOffsets(body_.getDataLayout(), distance, true);
    if (const auto* cast = dyn_cast<IntToPtrInst>(base)) base = cast->getOperand(0);

    std::optional<Route> route;
    if (base == body_.getArg(0)) {
      route = Route{.offsets = {0}};
    } else if (const auto* global = dyn_cast<GlobalVariable>(base)) {
      const auto receiver =
          std::ranges::find(result_.receivers, global->getName(), &Receiver::variable);
      if (receiver != result_.receivers.end()) route = receiver->route;
      if (const auto place = place_of_variable(*global)) route = Route{*place, {0}};
    } else {
      route = route_to_word(*base);
      if (!route || route->word_bytes != sizeof(void*)) return std::nullopt;
      route->offsets.push_back(0);
    }
    if (route) route->offsets.back() += distance.getSExtValue();
    return route;
  }

  void replace_word(Instruction& word, const contract::Pin& pin) {
    IRBuilder<> builder(&word);
    Constant* value = builder.getIntN(8 * pin.route.word_bytes, pin.bits);
    if (Function* function = pinned_function(*body_.getParent(), pin.function)) {
      value = function;
      callees_.try_emplace(function, pin.function);
    }
    for (User* user : make_early_inc_range(word.users())) {
      using namespace PatternMatch;
      if (isa<IntToPtrInst>(user))
        replace(*cast<Instruction>(user), builder.CreateBitOrPointerCast(value, user->getType()));
      // A member pointer to a virtual function is odd, and LLVM knows no function's alignment.
      else if (isa<Function>(value) && match(user, m_And(m_Value(), m_One())))
        replace(*cast<Instruction>(user), builder.getInt64(0));
    }
    replace(word, builder.CreateBitOrPointerCast(value, word.getType()));
  }

  /// LLVM would take it for a promise that no item gets here.
  static void fail_at(CallInst& call) {
    IRBuilder<> builder(&call);
    call_intrinsic(builder, intrinsic::fail, builder.getVoidTy(),
                   {builder.CreateGlobalString("it made a call through a null pointer")});
  }

  /// The callee knows the object's whole type, where its caller knew only a base.
  void name_receiver(CallInst& call, contract::SymbolPlace callee) {
    if (request_.file(callee.file).symbols.at(callee.symbol).layout == contract::none) return;
    Use& object = call.getArgOperandUse(call.hasStructRetAttr() ? 1 : 0);
    const std::optional<Route> route = route_to(*object.get());
    if (!route) return;
    auto known = find_if(result_.receivers, [&](const Receiver& receiver) {
      return receiver.route == *route && receiver.callee == callee;
    });
    if (known == result_.receivers.end())
      known = result_.receivers.insert(
          known, {*route, callee, (receiver_prefix + Twine(result_.receivers.size())).str()});
    object.set(
        body_.getParent()->getOrInsertGlobal(known->variable, Type::getInt8Ty(call.getContext())));
  }

  /// Only what has few values is asked for: the callee, or what picks it from a table.
  void ask_about(Value& value) {
    if (!asked_.insert(&value).second) return;
    if (const std::optional<Route> route = route_to_word(value)) {
      if (pin_of(*route) == nullptr && !is_contained(result_.questions, *route))
        result_.questions.push_back(*route);
    } else if (auto* load = dyn_cast<LoadInst>(&value)) {
      ask_about_offsets(*load->getPointerOperand());
    } else if (isa<PHINode, IntToPtrInst>(value)) {
      for (Value* operand : cast<User>(value).operand_values()) ask_about(*operand);
    }
  }

  void ask_about_offsets(Value& address) {
    if (auto* load = dyn_cast<LoadInst>(&address))
      return ask_about_offsets(*load->getPointerOperand());
    auto* step = dyn_cast<GetElementPtrInst>(&address);
    if (step == nullptr) return;
    ask_about_offsets(*step->getPointerOperand());
    for (Value* index : step->indices()) {
      if (isa<SExtInst, ZExtInst>(index)) index = cast<CastInst>(index)->getOperand(0);
      // A member pointer has a bit beside its offsets.
      if (auto* operation = dyn_cast<BinaryOperator>(index);
          operation != nullptr &&
          PatternMatch::match(operation->getOperand(1), PatternMatch::m_One()) &&
          is_contained({Instruction::Sub, Instruction::AShr}, operation->getOpcode()))
        index = operation->getOperand(0);
      if (is_word(*index)) ask_about(*index);
    }
  }

  Function& body_;
  const contract::AnalysisRequest& request_;
  DenseMap<const Function*, contract::SymbolPlace> callees_;
  SmallPtrSet<const Value*, 8> asked_;
  Devirtualised result_;
};

} // namespace

Devirtualised devirtualise(Function& body, const contract::AnalysisRequest& request,
                           Optimiser& optimiser) {
  Devirtualiser devirtualiser(body, request);
  split_loads_of_pairs(body);
  // Each round makes the words that the last one's calls read visible.
  for (std::size_t round = 0; round < request.assumptions.pins.size() && devirtualiser.apply_pins();
       ++round) {
    optimiser.run(body, "early-cse,simplifycfg,early-cse");
    devirtualiser.apply_pins();
    flatten(body, optimiser);
    split_loads_of_pairs(body);
  }
  return devirtualiser.finish();
}

bool is_receiver(const GlobalValue& global) {
  return global.getName().starts_with(receiver_prefix);
}

} // namespace weft::detail::compiler
