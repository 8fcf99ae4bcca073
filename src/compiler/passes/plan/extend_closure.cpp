#include "compiler/passes/plan/extend_closure.hpp"

#include "compiler/analysis/object_reads.hpp"
#include "compiler/passes/legalise/link_units.hpp"
#include "compiler/passes/plan/host_vectors.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/ReplaceConstant.h>

#include <map>

#include <algorithm>

namespace weft::detail::compiler {

namespace {

using contract::ByteRange;
using contract::CapturedPointer;
using contract::HostPart;

std::uint32_t end_of(const ByteRange& range) { return range.offset + range.size; }

/// In order and apart. The runtime looks at the whole of a view whose data is read.
std::vector<ByteRange> ranges_to_copy(const ObjectReads& reads, const contract::Layout& layout) {
  std::vector<ByteRange> ranges = reads.fixed;
  ranges.push_back(reads.spread);
  std::erase_if(ranges, [](const ByteRange& range) { return range.size == 0; });
  const std::size_t read = ranges.size();
  for (const CapturedPointer& pointer : layout.pointers) {
    // A vector's elements may be reached from its end alone.
    const std::uint32_t end =
        pointer.kind == contract::PointerKind::elements ? pointer.end() : pointer.offset + 8;
    if (llvm::any_of(llvm::ArrayRef(ranges).take_front(read), [&](const ByteRange& range) {
          return range.offset < end && pointer.offset < end_of(range);
        }))
      ranges.push_back({pointer.offset, pointer.end() - pointer.offset});
  }

  std::ranges::sort(ranges, {}, &ByteRange::offset);
  std::vector<ByteRange> merged;
  for (const ByteRange& range : ranges) {
    // What lies in a gap is left alone, since another thread may be writing it.
    if (merged.empty() || range.offset > end_of(merged.back())) merged.push_back(range);
    merged.back().size = std::max(merged.back().size, end_of(range) - merged.back().offset);
  }
  return merged;
}

/// Computes addresses in the closure just as the kernel computes them in the host's object.
class Redirection {
public:
  /// A root's counterpart is `shift` bytes into the closure.
  Redirection(llvm::Function& body, const Roots& roots, std::int64_t shift)
      : body_(body), roots_(roots), shift_(shift) {}

  llvm::Value* in_closure(std::int64_t offset) {
    llvm::Value*& address = addresses_[offset];
    if (address != nullptr) return address;
    llvm::IRBuilder<> builder(body_.getContext());
    builder.SetInsertPointPastAllocas(&body_);
    return address = builder.CreatePtrAdd(body_.getArg(0), builder.getInt64(offset));
  }

  /// An address from anywhere else comes out the same. What is copied in vain is dead code.
  llvm::Value* counterpart(llvm::Value& address) {
    if (llvm::Value* known = copies_.lookup(&address)) return known;
    // Constant steps stay apart: their sum, as in `table - 1`, would not tell which table is meant.
    if (const std::optional<std::int64_t> distance = roots_.distance_to(address);
        distance && !llvm::isa<llvm::GetElementPtrInst>(address))
      return copies_[&address] = in_closure(shift_ + *distance);
    if (!llvm::isa<llvm::GetElementPtrInst, llvm::SelectInst, llvm::PHINode, llvm::FreezeInst>(
            address))
      return &address;

    auto& original = llvm::cast<llvm::Instruction>(address);
    llvm::Instruction* copy = original.clone();
    copy->dropPoisonGeneratingFlags(); // The start of the object may not have been copied.
    copy->insertBefore(original.getIterator());
    copies_[&address] = copy;
    for (llvm::Use& operand : copy->operands())
      if (operand->getType()->isPointerTy()) operand.set(counterpart(*operand.get()));
    // A phi of several loads of one capture would hide the pointers that are read through it.
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(copy))
      if (llvm::Value* only = phi->hasConstantValue()) return copies_[&address] = only;
    return copy;
  }

private:
  llvm::Function& body_;
  const Roots& roots_;
  std::int64_t shift_;
  llvm::DenseMap<llvm::Value*, llvm::Value*> copies_;
  std::map<std::int64_t, llvm::Value*> addresses_; ///< In the closure.
};

class Extension {
public:
  Extension(llvm::Function& body, const contract::AnalysisRequest& request,
            contract::Analysis& analysis)
      : body_(body), request_(request), closure_(analysis.description), plan_(analysis.plan) {
    closure_ = request.record.description;
    closure_.layouts.clear();
    plan_.own_size = closure_.closure_size;
    for (const CapturedPointer& pointer : closure_.pointers)
      sources_.push_back({{std::to_string(pointer.offset)}, &request.record.description.layouts});
  }

  /// The kernel gets each one's address as if it had captured a reference.
  void add_variables() {
    for (llvm::GlobalVariable& variable : body_.getParent()->globals()) {
      const std::optional<contract::SymbolPlace> place = place_of_variable(variable);
      if (place && add_address(variable, *place, variable.getName().str(),
                               {.kind = contract::PointerKind::reference,
                                .name = readable_symbol(variable.getName()),
                                .is_to_host = true,
                                .is_global = true}))
        plan_.variables.push_back(*place);
    }
  }

  void add_receivers(llvm::ArrayRef<Receiver> receivers) {
    for (const Receiver& receiver : receivers)
      if (llvm::GlobalVariable* variable = body_.getParent()->getNamedGlobal(receiver.variable);
          variable != nullptr && add_address(*variable, receiver.callee, receiver.variable,
                                             {.kind = contract::PointerKind::self, .name = "this"}))
        plan_.receivers.push_back(receiver.route);
  }

  /// A copy may bring more pointers, which then have their turn.
  void add_objects() {
    for (std::uint32_t number = 0; number < closure_.pointers.size(); ++number) {
      CapturedPointer& pointer = closure_.pointers[number];
      const bool is_vector = pointer.kind == contract::PointerKind::elements;
      const std::uint32_t target = pointer.target;
      if (is_vector) {
        pointer.kind = contract::PointerKind::raw;
        pointer.target = contract::none;
      }
      if (target == contract::none) continue;
      if (is_vector)
        consider_vector(number, sources_[number].layouts->at(target));
      else
        consider_object(number, sources_[number].layouts->at(target));
    }
  }

  std::vector<PointerOrigin> origins() const { return {sources_.begin(), sources_.end()}; }

private:
  struct Source : PointerOrigin {
    const std::vector<contract::Layout>* layouts;
  };

  /// False if the kernel does not use it. `symbol` has its layout.
  bool add_address(llvm::GlobalVariable& variable, contract::SymbolPlace symbol, std::string path,
                   CapturedPointer pointer) {
    variable.removeDeadConstantUsers();
    llvm::convertUsersOfConstantsToInstructions({&variable}, &body_);
    if (variable.use_empty()) return false;

    const contract::Code& file = request_.file(symbol.file);
    pointer.offset = static_cast<std::uint32_t>(
        plan_.variables_offset() + 8 * (plan_.variables.size() + plan_.receivers.size()));
    pointer.target = file.symbols.at(symbol.symbol).layout;
    closure_.closure_size = pointer.offset + 8;
    closure_.pointers.push_back(pointer);
    sources_.push_back({{std::move(path)}, &file.layouts});

    llvm::IRBuilder<> builder(body_.getContext());
    builder.SetInsertPointPastAllocas(&body_);
    llvm::Value* address = builder.CreateLoad(
        builder.getPtrTy(),
        builder.CreateInBoundsPtrAdd(body_.getArg(0), builder.getInt64(pointer.offset)));
    variable.replaceUsesWithIf(
        address, [](llvm::Use& use) { return llvm::isa<llvm::Instruction>(use.getUser()); });
    return true;
  }

  void consider_object(std::uint32_t number, const contract::Layout& layout) {
    const CapturedPointer pointer = closure_.pointers[number];
    const Roots roots(body_, pointer);
    if (roots.values().empty()) return;
    const ObjectReads reads = find_reads(body_, roots, pointer, layout);
    if (reads.accesses.empty() || reads.is_indexed) return;
    const std::vector<ByteRange> ranges = ranges_to_copy(reads, layout);
    sources_[number].problem =
        reads.problem ? reads.problem : check_size(ranges, pointer, reads.place);
    if (sources_[number].problem) return;

    contract::HostObject& object = add_object(number, reads);
    object.is_on_device = llvm::is_contained(request_.assumptions.on_device, object.path);
    if (!object.is_on_device) copy(object, ranges, reads, roots, pointer, layout);
  }

  /// Its room is copied like a built-in array. Most vectors are only listed, for a launch to look
  /// at.
  void consider_vector(std::uint32_t number, const contract::Layout& element) {
    CapturedPointer pointer = closure_.pointers[number];
    if (Roots(body_, pointer).values().empty() && ends_of(body_, pointer).values().empty()) return;
    const auto& vectors = request_.assumptions.vectors;
    const auto assumed =
        std::ranges::find(vectors, sources_[number].path, &contract::CopiedVector::path);
    if (assumed == vectors.end()) {
      add_object(number, {}).element_size = element.size;
      return;
    }

    derive_end_from_start(body_, pointer, element.size);
    pointer.kind = contract::PointerKind::elements;
    const contract::Layout layout = array_of(element, assumed->room);
    const Roots roots(body_, pointer);
    const ObjectReads reads = find_reads(body_, roots, pointer, layout);
    const std::vector<ByteRange> whole{{0, layout.size}};
    // Then the pointer is followed, and a launch refuses it.
    if (reads.accesses.empty() || reads.problem || check_size(whole, pointer, reads.place)) return;
    contract::HostObject& object = add_object(number, reads);
    object.element_size = element.size;
    // With no gap, its start could be taken for the end of the table before it.
    ++closure_.closure_size;
    copy(object, whole, reads, roots, pointer, layout);
  }

  contract::HostObject& add_object(std::uint32_t number, const ObjectReads& reads) {
    return plan_.objects.emplace_back(contract::HostObject{
        .use = {.pointer = number, .always_followed = reads.by_every_item, .place = reads.place},
        .path = sources_[number].path});
  }

  void copy(contract::HostObject& object, const std::vector<ByteRange>& ranges,
            const ObjectReads& reads, const Roots& roots, const CapturedPointer& pointer,
            const contract::Layout& layout) {
    const Source source = sources_[object.use.pointer];
    for (const ByteRange& range : ranges) {
      object.parts.push_back(append(range, layout));
      describe(object.parts.back(), reads, pointer, layout, source);
    }
    redirect(reads, roots, object.parts, layout.origin);
  }

  std::optional<Problem> check_size(const std::vector<ByteRange>& ranges,
                                    const CapturedPointer& pointer,
                                    const std::string& place) const {
    std::uint64_t bytes = closure_.closure_size - plan_.own_size;
    for (const ByteRange& range : ranges) bytes += range.size;
    if (bytes <= max_host_bytes) return std::nullopt;
    return Problem{"it reads " + std::to_string(bytes) + " bytes of host memory, through `" +
                       pointer.name + "`, but a launch copies at most " +
                       std::to_string(max_host_bytes >> 20) + " MiB",
                   place, "Put the data in an Array, with weft::to_device, and capture that."};
  }

  /// Makes room at the closure's end, as aligned as the range is in its object.
  HostPart append(const ByteRange& range, const contract::Layout& layout) {
    const std::uint32_t grain = std::clamp(layout.alignment, 8U, contract::argument_alignment);
    const std::uint32_t to = closure_.closure_size + (range.offset - closure_.closure_size) % grain;
    closure_.closure_size = to + range.size;
    closure_.closure_alignment = std::max(closure_.closure_alignment, grain);
    return {static_cast<std::int32_t>(range.offset - layout.origin), to, range.size};
  }

  /// Adds the part's pointers and tables to the closure's.
  void describe(const HostPart& part, const ObjectReads& reads, const CapturedPointer& parent,
                const contract::Layout& layout, const Source& source) {
    const std::uint32_t from = part.from + layout.origin;
    const auto holds = [&](std::uint32_t begin, std::uint32_t end) {
      return from <= begin && end <= from + part.size;
    };
    for (CapturedPointer pointer : layout.pointers) {
      if (!holds(pointer.offset, pointer.end())) continue;
      sources_.push_back({{source.path + "/" + std::to_string(pointer.offset)}, source.layouts});
      pointer.offset += part.to - from;
      pointer.name = name_within(parent, pointer.name);
      pointer.is_global = parent.is_global;
      closure_.pointers.push_back(std::move(pointer));
    }
    for (const ByteRange& table : reads.leaves_tables ? std::vector{reads.spread} : layout.tables)
      if (holds(table.offset, end_of(table)))
        closure_.tables.push_back({table.offset + part.to - from, table.size});
  }

  void redirect(const ObjectReads& reads, const Roots& roots, const std::vector<HostPart>& parts,
                std::int64_t origin) {
    const auto shift_at = [&](std::int64_t distance) {
      std::int64_t shift = 0;
      for (const HostPart& part : parts)
        if (part.from <= distance) shift = std::int64_t{part.to} - part.from;
      return shift;
    };
    Redirection redirection(body_, roots, shift_at(reads.spread.offset - origin));
    for (const Access& access : reads.accesses) {
      const std::optional<std::int64_t> distance = roots.distance_to(*access.address->get());
      access.address->set(distance && access.size
                              ? redirection.in_closure(*distance + shift_at(*distance))
                              : redirection.counterpart(*access.address->get()));
    }
  }

  llvm::Function& body_;
  const contract::AnalysisRequest& request_;
  contract::Description& closure_;
  contract::Plan& plan_;
  std::vector<Source> sources_; ///< One for each of the closure's pointers.
};

} // namespace

std::vector<PointerOrigin> extend_closure(llvm::Function& body,
                                          const contract::AnalysisRequest& request,
                                          llvm::ArrayRef<Receiver> receivers,
                                          contract::Analysis& analysis) {
  Extension extension(body, request, analysis);
  extension.add_variables();
  extension.add_receivers(receivers);
  extension.add_objects();
  return extension.origins();
}

} // namespace weft::detail::compiler
