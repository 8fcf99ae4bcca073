#include "runtime/fusion/transfer_loop.hpp"

#include "runtime/device/device_state.hpp"
#include "runtime/jit/kernel.hpp"
#include "support/concat.hpp"

#include <cstring>

namespace weft::detail {
namespace {

using contract::PointerFacts;
using contract::Specialisation;

/// The loops of one rank and size of element.
struct Family {
  Kernel kernel;
  GrowingList<Specialisation> facts{};
};

contract::Analysis analyse_transfer(std::size_t views, int rank, std::uint32_t element_size) {
  contract::Analysis analysis{
      .description = {.name = views == 1 ? "fill" : "copy", .closure_alignment = 8}};
  std::uint32_t& end = analysis.description.closure_size;
  for (std::uint32_t number = 0; number < views; ++number) {
    const contract::CapturedPointer& view = analysis.description.pointers.emplace_back(
        contract::CapturedPointer{.offset = end,
                                  .kind = contract::PointerKind::view,
                                  .rank = static_cast<std::uint8_t>(rank),
                                  .element_size = element_size});
    end = view.end();
    contract::Footprint footprint{.is_known = true,
                                  .steps = {{}, {}, {}},
                                  .high = element_size,
                                  .is_overwritten = number == 0};
    for (int axis = 0; axis < rank; ++axis)
      footprint.steps[axis] = {{element_size, {{view.stride_offset(rank - 1 - axis), 8, 1}}}};
    analysis.plan.uses.push_back({.pointer = number,
                                  .read = number != 0,
                                  .written = number == 0,
                                  .followed = true,
                                  .footprint = footprint});
  }
  if (views == 1) end += element_size;
  analysis.plan.gathers = {{.to = sizeof(contract::LaunchHeader), .size = end}};
  analysis.plan.axes = static_cast<std::uint8_t>(std::max(rank, 1));
  return analysis;
}

Family& family_of(std::size_t views, int rank, std::size_t element_size) {
  static constinit std::array<std::atomic<Family*>, 2 * 4 * TransferLoop::largest_element> all{};
  std::atomic<Family*>& known = all.at(((element_size - 1) * 4 + rank) * 2 + views - 1);
  Family* family = known.load(std::memory_order_acquire);
  if (family != nullptr) return *family;
  std::unique_ptr<Family> made(new Family{
      Kernel(cache::key_of({concat("transfer ", views, " ", rank, " ", element_size)}),
             analyse_transfer(views, rank, static_cast<std::uint32_t>(element_size)), 0)});
  return known.compare_exchange_strong(family, made.get()) ? *made.release() : *family;
}

/// Whether it is dense, with each element once, and its words are aligned.
bool suits(const RawView& view) {
  const std::size_t size = view.element_size;
  if (view.rank > 3 || size == 0 || size > TransferLoop::largest_element ||
      (address_of(view.data) & ((size & -size) - 1) & 7) != 0)
    return false;
  Index count = 1;
  for (int dim = view.rank - 1; dim >= 0; --dim) {
    if (view.strides[dim] != count) return false;
    count *= view.shape[dim];
  }
  return true;
}

PointerFacts facts_of(const RawView& view) {
  PointerFacts facts{.unit_strides = static_cast<std::uint8_t>((1 << view.rank) / 2)};
  if (view.allocation->device.info().kind == DeviceKind::cpu) return facts;
  facts.aligned = address_of(view.data) % contract::wide_access_bytes == 0 ? 1 : 0;
  for (int dim = 0; dim < view.rank; ++dim)
    if (view.strides[dim] * view.element_size % contract::wide_access_bytes == 0)
      facts.aligned_strides |= 1U << dim;
  return facts;
}

} // namespace

TransferLoop::TransferLoop(const RawView& to, const void* value) {
  if (!suits(to)) return;
  const std::size_t end = add_view(0, to);
  if (value != nullptr)
    std::memcpy(&closure_.at(end), value, to.element_size);
  else
    std::memset(&closure_.at(end), 0, to.element_size);
  describe(std::array{&to}, end + to.element_size);
}

TransferLoop::TransferLoop(const RawView& from, const RawView& to) {
  if (&from.allocation->device == &to.allocation->device && from.rank == to.rank &&
      from.element_size == to.element_size &&
      std::equal(to.shape, to.shape + to.rank, from.shape) && suits(from) && suits(to))
    describe(std::array{&to, &from}, add_view(add_view(0, to), from));
}

std::size_t TransferLoop::add_view(std::size_t offset, const RawView& view) {
  const auto add = [&](auto word) {
    std::memcpy(&closure_.at(offset), &word, sizeof word);
    offset += sizeof word;
  };
  add(address_of(view.data));
  add(address_of(view.allocation));
  std::for_each_n(view.shape, view.rank, add);
  std::for_each_n(view.strides, view.rank, add);
  return offset;
}

template <std::size_t Views>
void TransferLoop::describe(const std::array<const RawView*, Views>& views,
                            std::size_t closure_size) {
  const Index count = views[0]->rank == 0 ? 1 : views[0]->shape[0] * views[0]->strides[0];
  std::array<PointerFacts, Views> pointers{};
  for (std::size_t number = 0; const RawView* view : views) {
    const std::uintptr_t begin = address_of(view->data);
    reaches_.at(number) = {.range = {begin, begin + count * view->element_size},
                           .written = number == 0,
                           .allocation = view->allocation};
    pointers.at(number++) = facts_of(*view);
  }
  const bool narrow = count < contract::narrow_limit;

  Family& family = family_of(views.size(), views[0]->rank, views[0]->element_size);
  const Specialisation* facts = nullptr;
  for (const Specialisation& known : family.facts)
    if (known.narrow == narrow && std::ranges::equal(known.pointers, pointers)) facts = &known;
  if (facts == nullptr)
    facts = &family.facts.add(
        Specialisation{.pointers = {pointers.begin(), pointers.end()}, .narrow = narrow});
  fusible_ = {&family.kernel, facts, std::span(closure_).first(closure_size),
              std::span(reaches_).first(views.size())};
}

} // namespace weft::detail
