#include "compiler/analysis/affine_addresses.hpp"

#include "compiler/analysis/points_to.hpp"
#include "compiler/intrinsics.hpp"

namespace weft::detail::compiler {

namespace {

// A launch works each polynomial out, so they stay small.
constexpr std::size_t most_terms = 12;
constexpr std::size_t most_factors = 4;
constexpr int deepest = 32;

llvm::CallBase* as_visit(llvm::Value* value) {
  return callee_name(*value) == intrinsic::visit ? llvm::cast<llvm::CallBase>(value) : nullptr;
}

} // namespace

std::array<llvm::CallBase*, 3> visits_of(llvm::CallBase& innermost) {
  std::array<llvm::CallBase*, 3> calls{&innermost};
  for (int axis = 1; axis < 3 && calls[axis - 1] != nullptr; ++axis)
    calls[axis] = as_visit(calls[axis - 1]->getArgOperand(2));
  return calls;
}

AffineAddresses::Sum AffineAddresses::Sum::constant(std::uint64_t value) {
  Sum sum;
  if (value != 0) sum.terms[{}] = value;
  return sum;
}

bool AffineAddresses::Sum::has_index() const {
  return llvm::any_of(terms, [](const auto& term) { return term.first.index != nullptr; });
}

void AffineAddresses::Sum::add(const Sum& other, std::uint64_t times) {
  assumes_narrow |= other.assumes_narrow;
  for (const auto& [term, coefficient] : other.terms) {
    terms[term] += coefficient * times;
    if (terms[term] == 0) terms.erase(term);
  }
}

std::optional<AffineAddresses::Sum> AffineAddresses::Sum::times(const Sum& other) const {
  Sum product{.assumes_narrow = assumes_narrow || other.assumes_narrow};
  for (const auto& [left, coefficient] : terms)
    for (const auto& [right, other_coefficient] : other.terms) {
      Term term{left.factors, left.index != nullptr ? left.index : right.index};
      llvm::append_range(term.factors, right.factors);
      if ((left.index != nullptr && right.index != nullptr) || term.factors.size() > most_factors)
        return std::nullopt;
      std::ranges::sort(term.factors);
      product.add({{{term, coefficient}}}, other_coefficient);
    }
  return product;
}

AffineAddresses::AffineAddresses(llvm::Function& body, const contract::Description& description)
    : body_(&body), description_(&description), visits_(!calls_in(body, intrinsic::visit).empty()) {
}

std::optional<std::uint32_t> AffineAddresses::place_in_closure(const llvm::Value* value) const {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(value);
  llvm::APInt offset(64, 0);
  if (load == nullptr || !load->isSimple() ||
      load->getPointerOperand()->stripAndAccumulateConstantOffsets(load->getDataLayout(), offset,
                                                                   true) != body_->getArg(0) ||
      offset.uge(description_->closure_size) ||
      offset.getZExtValue() + load->getDataLayout().getTypeStoreSize(load->getType()) >
          description_->closure_size)
    return std::nullopt;
  return static_cast<std::uint32_t>(offset.getZExtValue());
}

std::optional<AffineAddresses::Sum> AffineAddresses::sum_of(llvm::Value* value, bool is_signed) {
  if (!value->getType()->isIntegerTy() || value->getType()->getIntegerBitWidth() > 64 ||
      depth_ == deepest)
    return std::nullopt;
  is_signed |= value->getType()->isIntegerTy(64);
  if (const auto found = known_.find({value, is_signed}); found != known_.end())
    return found->second;
  ++depth_;
  std::optional<Sum> sum = work_out(value, is_signed);
  --depth_;
  if (sum && sum->terms.size() > most_terms) sum.reset();
  return known_[{value, is_signed}] = sum;
}

std::optional<AffineAddresses::Sum> AffineAddresses::work_out(llvm::Value* value, bool is_signed) {
  const unsigned bits = value->getType()->getIntegerBitWidth();
  const auto is_index = [&](llvm::Value* candidate) {
    return visits_ ? as_visit(candidate) != nullptr : llvm::isa<llvm::Argument>(candidate);
  };
  if (is_index(value)) return Sum{{{{.index = value}, 1}}};
  if (const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(value))
    return Sum::constant(is_signed ? constant->getSExtValue() : constant->getZExtValue());
  if (const std::optional<std::uint32_t> offset = place_in_closure(value);
      offset && bits >= 8 && llvm::isPowerOf2_32(bits))
    return Sum{{{{{{*offset, static_cast<std::uint16_t>(bits / 8), is_signed}}}, 1}}};
  if (auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(value))
    return combine(*operation, is_signed);

  auto* cast = llvm::dyn_cast<llvm::CastInst>(value);
  if (cast == nullptr) return std::nullopt;
  llvm::Value* source = cast->getOperand(0);
  if (llvm::isa<llvm::ZExtInst>(cast)) return sum_of(source, false);
  if (llvm::isa<llvm::SExtInst>(cast) && is_signed) return sum_of(source, true);
  if (llvm::isa<llvm::TruncInst>(cast) && bits >= 32 && is_index(source))
    return Sum{{{{.index = source}, 1}}, true};
  return std::nullopt;
}

std::optional<AffineAddresses::Sum> AffineAddresses::combine(llvm::BinaryOperator& operation,
                                                             bool is_signed) {
  using llvm::Instruction;
  const unsigned bits = operation.getType()->getIntegerBitWidth();
  if (!llvm::isa<llvm::OverflowingBinaryOperator>(operation) ||
      !(bits == 64 || (is_signed ? operation.hasNoSignedWrap() : operation.hasNoUnsignedWrap())))
    return std::nullopt;
  std::optional<Sum> left = sum_of(operation.getOperand(0), is_signed);
  if (!left) return std::nullopt;
  if (operation.getOpcode() == Instruction::Shl) {
    const auto* places = llvm::dyn_cast<llvm::ConstantInt>(operation.getOperand(1));
    if (places == nullptr || places->getZExtValue() >= bits) return std::nullopt;
    return left->times(Sum::constant(std::uint64_t{1} << places->getZExtValue()));
  }
  const std::optional<Sum> right = sum_of(operation.getOperand(1), is_signed);
  if (!right) return std::nullopt;
  if (operation.getOpcode() == Instruction::Mul) return left->times(*right);
  left->add(*right, operation.getOpcode() == Instruction::Sub ? ~std::uint64_t{0} : 1);
  return left;
}

/// A subscript that does not follow the indices is known only to stay within its dimension.
bool AffineAddresses::add_step(llvm::GetElementPtrInst& step,
                               const contract::CapturedPointer& pointer, Sum& sum,
                               std::uint8_t& free_dims) {
  const llvm::DataLayout& layout = step.getDataLayout();
  auto* distance =
      step.hasMetadata(subscript_mark) && step.getNumIndices() == 1 &&
              layout.getTypeAllocSize(step.getSourceElementType()) == pointer.element_size
          ? llvm::dyn_cast<llvm::BinaryOperator>(step.getOperand(1))
          : nullptr;
  if (distance != nullptr && distance->getOpcode() == llvm::Instruction::Mul)
    for (int dim = 0; dim < pointer.rank; ++dim) {
      if (place_in_closure(distance->getOperand(1)) != pointer.stride_offset(dim)) continue;
      if (const auto subscript = sum_of(distance->getOperand(0), true);
          subscript && subscript->has_index())
        break;
      free_dims |= 1U << dim;
      return true;
    }

  llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4> indices;
  llvm::APInt constant(64, 0);
  if (!step.collectOffset(layout, 64, indices, constant)) return false;
  sum.add(Sum::constant(constant.getZExtValue()), 1);
  for (const auto& [index, scale] : indices) {
    const std::optional<Sum> part = sum_of(index, true);
    if (!part) return false;
    sum.add(*part, scale.getZExtValue());
  }
  return true;
}

bool AffineAddresses::sort_terms(const Sum& sum, AffineAddress& address) const {
  // By axis.
  std::array<llvm::Value*, 3> indices{};
  if (visits_) {
    for (const Term& term : llvm::make_first_range(sum.terms))
      if (term.index != nullptr && constant_argument(*as_visit(term.index), 1) == 0)
        address.visit = as_visit(term.index);
    if (address.visit == nullptr) return false;
    llvm::copy(visits_of(*address.visit), indices.begin());
  } else {
    for (unsigned position = 1; position < body_->arg_size(); ++position)
      indices.at(body_->arg_size() - 1 - position) = body_->getArg(position);
  }

  contract::Footprint& footprint = address.footprint;
  footprint.is_known = true;
  footprint.assumes_narrow = sum.assumes_narrow;
  footprint.steps.resize(3);
  for (const auto& [term, bits] : sum.terms) {
    const contract::Monomial monomial{static_cast<std::int64_t>(bits), term.factors};
    if (term.index != nullptr) {
      const auto axis = llvm::find(indices, term.index) - indices.begin();
      if (axis == 3) return false;
      footprint.steps[axis].push_back(monomial);
    } else if (term.factors.empty()) {
      address.offset = monomial.coefficient;
    } else {
      footprint.origin.push_back(monomial);
    }
  }
  constexpr std::int64_t farthest = std::int64_t{1} << 40;
  return -farthest < address.offset && address.offset < farthest;
}

std::optional<AffineAddress> AffineAddresses::of(llvm::Value* address) {
  llvm::SmallVector<llvm::GetElementPtrInst*> steps;
  for (; llvm::isa<llvm::GetElementPtrInst>(address); address = steps.back()->getPointerOperand())
    steps.push_back(llvm::cast<llvm::GetElementPtrInst>(address));
  const std::optional<std::uint32_t> base = place_in_closure(address);
  const auto& pointers = description_->pointers;
  const auto pointer = std::ranges::find(pointers, base, &contract::CapturedPointer::offset);
  if (pointer == pointers.end() || pointer->in_union) return std::nullopt;

  AffineAddress found{.pointer = static_cast<std::uint32_t>(pointer - pointers.begin())};
  Sum sum;
  for (llvm::GetElementPtrInst* step : steps)
    if (!add_step(*step, *pointer, sum, found.footprint.free_dims)) return std::nullopt;
  if (!sort_terms(sum, found)) return std::nullopt;
  return found;
}

} // namespace weft::detail::compiler
