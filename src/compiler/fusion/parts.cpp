#include "compiler/fusion/parts.hpp"

#include "compiler/analysis/accesses.hpp"
#include "compiler/analysis/affine_addresses.hpp"
#include "compiler/analysis/points_to.hpp"
#include "compiler/intrinsics.hpp"

#include <llvm/Analysis/PostDominators.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Linker/Linker.h>

#include <stdexcept>

namespace weft::detail::compiler {

namespace {

using Builder = llvm::IRBuilder<>;

llvm::Value* load_capture(Builder& builder, llvm::Value* closure, std::uint32_t offset,
                          llvm::Type* type) {
  return builder.CreateAlignedLoad(
      type, past(builder, closure, offset),
      llvm::commonAlignment(llvm::Align(contract::wide_access_bytes), offset));
}

/// The parts' own addresses do not overflow, and these are the same.
llvm::Value* add_terms(Builder& builder, llvm::Value* address, llvm::Value* closure,
                       const contract::Polynomial& polynomial, llvm::Value* index) {
  for (const auto& [coefficient, factors] : polynomial) {
    llvm::Value* product = index != nullptr ? index : builder.getInt64(1);
    for (const contract::Factor& factor : factors)
      product = builder.CreateMul(
          product, builder.CreateIntCast(load_capture(builder, closure, factor.offset,
                                                      builder.getIntNTy(8 * factor.size)),
                                         builder.getInt64Ty(), factor.is_signed != 0));
    if (coefficient < 0) product = builder.CreateNeg(product);
    const auto bytes = static_cast<std::uint64_t>(coefficient);
    address = builder.CreateGEP(
        llvm::ArrayType::get(builder.getInt8Ty(), coefficient < 0 ? -bytes : bytes), address,
        product);
  }
  return address;
}

std::unique_ptr<llvm::Module> parse(const std::string& bitcode, llvm::LLVMContext& context) {
  auto parsed = llvm::parseBitcodeFile({bitcode, "part"}, context);
  if (!parsed) throw std::runtime_error(llvm::toString(parsed.takeError()));
  llvm::Module& module = **parsed;
  llvm::StripDebugInfo(module);
  while (!module.named_metadata_empty()) module.named_metadata_begin()->eraseFromParent();
  for (llvm::GlobalVariable& constant : module.globals()) {
    constant.setLinkage(llvm::GlobalValue::PrivateLinkage);
    constant.setComdat(nullptr);
  }
  llvm::Function* body = module.getFunction(contract::body_symbol);
  body->setLinkage(llvm::GlobalValue::ExternalLinkage);
  body->setComdat(nullptr);
  return std::move(*parsed);
}

} // namespace

llvm::Value* past(Builder& builder, llvm::Value* base, std::int64_t offset) {
  return offset == 0 ? base : builder.CreatePtrAdd(base, builder.getInt64(offset));
}

llvm::Value* address_of_cell(Builder& builder, llvm::Value* closure,
                             const contract::Description& description,
                             const contract::PointerUse& use, const Indices& indices) {
  llvm::Value* address = load_capture(builder, closure, description.pointers.at(use.pointer).offset,
                                      builder.getPtrTy());
  address = add_terms(builder, address, closure, use.footprint.origin, nullptr);
  for (int axis = 2; axis >= 0; --axis)
    address = add_terms(builder, address, closure, use.footprint.steps.at(axis), indices.at(axis));
  return address;
}

Parts::Parts(llvm::Module& module, const contract::CompositionRequest& request) : module_(&module) {
  for (std::uint32_t uses = 0; const contract::Analysis& analysis : request.parts) {
    const std::uint32_t offset = contract::place_part(closure_size_, analysis.description);
    parts_.push_back({&analysis, nullptr, offset, uses});
    closure_size_ = offset + analysis.description.closure_size;
    uses += analysis.plan.uses.size();
  }
  find_cells(request.recipe);

  Builder types(module.getContext());
  llvm::SmallVector<llvm::Type*> parameters{types.getPtrTy()};
  parameters.append(3, types.getInt64Ty());
  parameters.append(cells_.size(), types.getPtrTy());
  for (Part& part : parts_) {
    part.function =
        llvm::Function::Create(llvm::FunctionType::get(types.getVoidTy(), parameters, false),
                               llvm::GlobalValue::InternalLinkage, "part", module);
    part.function->setDoesNotThrow();
    if (part.analysis->bitcode.empty())
      build_transfer(part);
    else
      load(part);
  }
}

void Parts::find_cells(const contract::Recipe& recipe) {
  std::vector<std::pair<const Part*, const contract::PointerUse*>> uses;
  for (const Part& part : parts_)
    for (const contract::PointerUse& use : part.analysis->plan.uses) uses.emplace_back(&part, &use);
  std::map<std::uint8_t, std::size_t> cell_of_leader;
  for (const auto& [tie, member] : llvm::zip_equal(recipe.ties, uses)) {
    std::optional<std::size_t>& number = cell_of_use_.emplace_back();
    if (tie.keeping == contract::Keeping::in_memory && llvm::count(recipe.ties, tie) == 1) continue;
    const contract::Footprint& footprint = member.second->footprint;
    const auto [known, is_new] = cell_of_leader.try_emplace(tie.leader, cells_.size());
    if (is_new)
      cells_.push_back({uses.at(tie.leader).first, uses.at(tie.leader).second, tie.keeping,
                        footprint.low, footprint.high,
                        static_cast<std::size_t>(member.first - parts_.data())});
    number = known->second;
    cells_[*number].low = std::min(cells_[*number].low, footprint.low);
    cells_[*number].high = std::max(cells_[*number].high, footprint.high);
  }
}

void Parts::load(Part& part) {
  std::unique_ptr<llvm::Module> own = parse(part.analysis->bitcode, module_->getContext());
  module_->setDataLayout(own->getDataLayout());
  module_->setTargetTriple(own->getTargetTriple());
  if (llvm::Linker::linkModules(*module_, std::move(own)))
    throw std::runtime_error("its parts cannot be linked");
  llvm::Function& body = *module_->getFunction(contract::body_symbol);
  redirect_accesses(part, body);

  const std::uint32_t earlier_sites = local_sites_;
  for (llvm::CallBase* call : calls_in(body, intrinsic::local)) {
    const auto site = earlier_sites + static_cast<std::uint32_t>(constant_argument(*call, 0));
    call->setArgOperand(0, Builder(call).getInt32(site));
    local_sites_ = std::max(local_sites_, site + 1);
  }
  // A part for which this is true can fail, and so is not fused.
  for (llvm::CallBase* call : calls_in(body, intrinsic::foreign))
    replace(*call, llvm::ConstantInt::getFalse(body.getContext()));
  // One part may read as integers what another wrote as reals.
  for (llvm::Instruction& instruction : llvm::instructions(body))
    instruction.eraseMetadataIf([](unsigned kind, llvm::MDNode* /*node*/) {
      return kind == llvm::LLVMContext::MD_tbaa || kind == llvm::LLVMContext::MD_tbaa_struct;
    });

  if (body.hasFnAttribute(rewritten_mark)) part.function->addFnAttr(rewritten_mark);
  if (body.mustProgress()) part.function->setMustProgress();
  part.function->splice(part.function->end(), &body);
  body.getArg(0)->replaceAllUsesWith(part.function->getArg(0));
  for (unsigned position = 1; position < body.arg_size(); ++position)
    body.getArg(position)->replaceAllUsesWith(part.function->getArg(body.arg_size() - position));
  body.eraseFromParent();
}

void Parts::redirect_accesses(const Part& part, llvm::Function& body) {
  const std::vector<contract::PointerUse>& uses = part.analysis->plan.uses;
  const llvm::PostDominatorTree post_dominators(body);
  AffineAddresses addresses(body, part.analysis->description);
  for (llvm::Instruction& instruction : llvm::instructions(body))
    for (const Access& access : accesses_of(instruction)) {
      const std::optional<AffineAddress> address = addresses.of(access.address->get());
      if (!address) continue;
      const auto use = std::ranges::find(uses, address->pointer, &contract::PointerUse::pointer);
      if (use == uses.end()) continue; // No path leads there.
      const std::optional<std::size_t> number = cell_of_use_[part.first_use + (use - uses.begin())];
      if (!number) continue;

      Cell& cell = cells_[*number];
      Builder builder(&instruction);
      llvm::Value* base = part.function->getArg(first_cell_parameter + *number);
      if (address->visit != nullptr)
        base = call_intrinsic(builder, cell_call, builder.getPtrTy(),
                              {builder.getInt64(*number), address->visit});
      const std::int64_t offset = address->offset - cell.low;
      access.address->set(past(builder, base, offset));
      if (cell.keeping == contract::Keeping::in_memory) continue;
      // Only a store that is sure to run says how the memory is aligned.
      if (&part == &parts_[cell.writer] && offset == 0 &&
          post_dominators.dominates(instruction.getParent(), &body.front()))
        cell.alignment = std::max(cell.alignment, alignment_of(access));
      set_alignment(access,
                    llvm::commonAlignment(llvm::Align(contract::wide_access_bytes), offset));
    }
}

void Parts::build_transfer(const Part& part) {
  const contract::Description& description = part.analysis->description;
  const std::vector<contract::PointerUse>& uses = part.analysis->plan.uses;
  llvm::Function& function = *part.function;
  function.setMustProgress();
  Builder builder(llvm::BasicBlock::Create(function.getContext(), "", &function));
  llvm::Value* closure = function.getArg(0);
  const auto element = [&](std::size_t use) {
    if (const std::optional<std::size_t> number = cell_of_use_[part.first_use + use])
      return past(builder, function.getArg(first_cell_parameter + *number), -cells_[*number].low);
    return address_of_cell(builder, closure, description, uses[use],
                           {function.getArg(1), function.getArg(2), function.getArg(3)});
  };
  const contract::CapturedPointer& view = description.pointers.front();
  llvm::Value* to = element(0);
  llvm::Value* from = uses.size() > 1 ? element(1) : past(builder, closure, view.end());
  const llvm::Align word = llvm::commonAlignment(llvm::Align(8), view.element_size);
  llvm::Type* type = builder.getIntNTy(8 * word.value());
  for (std::int64_t offset = 0; offset < view.element_size;
       offset += type->getIntegerBitWidth() / 8)
    builder.CreateAlignedStore(builder.CreateAlignedLoad(type, past(builder, from, offset), word),
                               past(builder, to, offset), word);
  builder.CreateRetVoid();
  if (const std::optional<std::size_t> number = cell_of_use_[part.first_use];
      number && &part == &parts_[cells_[*number].writer])
    cells_[*number].alignment = word;
}

} // namespace weft::detail::compiler
