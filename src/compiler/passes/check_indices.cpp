#include "compiler/passes/check_indices.hpp"

#include "compiler/intrinsics.hpp"
#include "compiler/passes/lower_failures.hpp"
#include "compiler/refusal.hpp"
#include "contract/report.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>

#include <set>

namespace weft::detail::compiler {

namespace {

/// A mark takes the element's address, and then the words of a `contract::BadIndex`.
constexpr unsigned first_word = 1;

std::vector<llvm::CallBase*> calls_in(llvm::Function& function, llvm::StringRef name) {
  std::vector<llvm::CallBase*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(function))
    if (callee_name(instruction) == name) calls.push_back(llvm::cast<llvm::CallBase>(&instruction));
  return calls;
}

/// Whether the element itself may be read or written, rather than what lies before it.
bool is_accessed(llvm::Value& address, llvm::SmallPtrSetImpl<llvm::Value*>& seen) {
  return seen.insert(&address).second && llvm::any_of(address.uses(), [&](llvm::Use& use) {
           auto* user = llvm::dyn_cast<llvm::Instruction>(use.getUser());
           if (user == nullptr) return false;
           llvm::APInt distance(64, 0);
           if (const auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(user))
             return step->accumulateConstantOffset(user->getDataLayout(), distance) &&
                    distance.isNonNegative() && is_accessed(*user, seen);
           // A loop from `&x[first]` to `&x[last]` may have no turns.
           if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
               phi != nullptr && llvm::any_of(phi->users(), llvm::IsaPred<llvm::ICmpInst>))
             return false;
           if (llvm::isa<llvm::PHINode, llvm::SelectInst>(user)) return is_accessed(*user, seen);
           return llvm::any_of(accesses_of(*user),
                               [&](const Access& access) { return access.address == &use; });
         });
}

/// One for each rank, which all of that rank's checks branch to.
struct FailingBlock {
  FailingBlock(llvm::Function& body, unsigned word_count)
      : start(llvm::BasicBlock::Create(body.getContext(), "bad_index", &body)) {
    auto* tell = llvm::BasicBlock::Create(body.getContext(), "", &body);
    auto* describe = llvm::BasicBlock::Create(body.getContext(), "", &body);
    auto* stop = llvm::BasicBlock::Create(body.getContext(), "", &body);
    llvm::IRBuilder<> builder(start);
    site = builder.CreatePHI(builder.getInt32Ty(), 1);
    while (words.size() < word_count) words.push_back(builder.CreatePHI(builder.getInt64Ty(), 1));
    builder.CreateCondBr(has_failed(builder), stop, tell);

    builder.SetInsertPoint(tell);
    llvm::Value* report = call_intrinsic(builder, intrinsic::report, builder.getPtrTy());
    llvm::Value* tag = call_intrinsic(builder, intrinsic::tag, builder.getInt32Ty());
    builder.CreateCondBr(record_failure(builder, report, tag, site), describe, stop);

    builder.SetInsertPoint(describe);
    for (std::uint64_t offset = offsetof(contract::ReportHeader, bad_index);
         llvm::PHINode* word : words) {
      builder.CreateStore(word, builder.CreatePtrAdd(report, builder.getInt64(offset)));
      offset += 8;
    }
    builder.CreateBr(stop);

    builder.SetInsertPoint(stop);
    call_intrinsic(builder, intrinsic::fail, builder.getVoidTy(),
                   {builder.CreateGlobalString("an index is out of bounds")});
    builder.CreateUnreachable();
  }

  llvm::BasicBlock* start;
  llvm::PHINode* site = nullptr;
  std::vector<llvm::PHINode*> words;
};

/// A branch for each dimension, so that those of outer loops can be taken out of the inner one.
void lower(llvm::CallBase& mark, std::uint32_t site, bool may_be_end, FailingBlock& failing) {
  llvm::IRBuilder<> builder(&mark);
  llvm::SmallVector<llvm::Value*> words(llvm::drop_begin(mark.args(), first_word));
  words[0] = builder.CreatePtrToInt(words[0], builder.getInt64Ty());
  for (std::size_t index = 1; index < words.size(); index += 2) {
    builder.SetInsertPoint(&mark);
    llvm::Value* inside =
        builder.CreateICmp(may_be_end ? llvm::CmpInst::ICMP_ULE : llvm::CmpInst::ICMP_ULT,
                           words[index], words[index + 1]);
    llvm::BasicBlock* before = mark.getParent();
    llvm::BasicBlock* after = before->splitBasicBlock(&mark);
    before->getTerminator()->eraseFromParent();
    builder.SetInsertPoint(before);
    builder.CreateCondBr(inside, after, failing.start,
                         llvm::MDBuilder(mark.getContext()).createLikelyBranchWeights());
    failing.site->addIncoming(builder.getInt32(site), before);
    for (const auto [phi, word] : llvm::zip_equal(failing.words, words))
      phi->addIncoming(word, before);
  }
  replace(mark, nullptr);
}

} // namespace

void mark_indices(llvm::Module& module) {
  llvm::IRBuilder<> builder(module.getContext());
  const llvm::FunctionCallee mark = module.getOrInsertFunction(
      intrinsic::index, llvm::FunctionType::get(builder.getVoidTy(), true));
  for (llvm::Function& function : module) {
    const std::vector<llvm::CallBase*> steps = calls_in(function, intrinsic::step);
    if (steps.empty() || steps.size() > contract::BadIndex::max_rank) continue;
    llvm::SmallVector<llvm::Value*> arguments{steps.back(), steps.front()->getArgOperand(0)};
    for (llvm::CallBase* step : steps)
      arguments.append({step->getArgOperand(1), step->getArgOperand(2)});
    builder.SetInsertPoint(steps.back()->getNextNode());
    builder.SetCurrentDebugLocation(steps.back()->getDebugLoc());
    builder.CreateCall(mark, arguments);
  }
}

void check_indices(llvm::Function& body, const contract::Description& description,
                   std::vector<contract::ReportSite>& sites) {
  const Provenance provenance(body, description);
  std::map<unsigned, FailingBlock> by_rank;
  for (llvm::CallBase* mark : calls_in(body, intrinsic::index)) {
    const unsigned words = mark->arg_size() - first_word;
    sites.push_back(
        {.text = captures_among(provenance.of(mark->getArgOperand(first_word)), description),
         .place = place_of(*mark),
         .kind = contract::ReportSite::Kind::index,
         .rank = static_cast<std::uint8_t>(words / 2)});
    llvm::SmallPtrSet<llvm::Value*, 8> seen;
    lower(*mark, static_cast<std::uint32_t>(sites.size() - 1),
          !is_accessed(*mark->getArgOperand(0), seen),
          by_rank.try_emplace(words, body, words).first->second);
  }
}

std::string captures_among(const Places& places, const contract::Description& description) {
  std::set<std::string> names;
  for (const Place& place : places)
    if (place.object.kind == Object::Kind::captured)
      names.insert("`" + description.pointers.at(place.object.number).name + "`");
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : " or ") + name;
  return text;
}

} // namespace weft::detail::compiler
