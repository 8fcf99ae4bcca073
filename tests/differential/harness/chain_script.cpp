#include "chain_script.hpp"

#include "memory.hpp"

#include <weft/algorithm/axis.hpp>
#include <weft/algorithm/transform.hpp>

#include <future>

namespace differential {
namespace {

using Grid = weft::Array<u32, 2>;

/// The first slots start with contents, and the others are for temporaries.
constexpr int filled_slots = 3;

/// The public API gives no `Scalar` inside an array.
weft::Scalar<u32> first_of(const Grid& array) {
  weft::Scalar<u32> first;
  const_cast<weft::detail::View<u32, 0>&>(first.view()) = {array.data(), array.view().owner};
  return first;
}

} // namespace

ChainScript::ChainScript(std::span<const Stage> stages, u64 seed)
    : stages_(stages), dice_(seed), is_flat_(stages[0].is_flat),
      stream_odds_(dice_.among({1000, 1000, 8, 3})), may_fail_(dice_.one_in(8)) {
  if (is_flat_)
    shape_ = {1, dice_.one_in(12) ? 70'000 : dice_.among({5, 64, 259, 1024, 9000})};
  else if (dice_.one_in(12))
    shape_ = {270, 260};
  else
    shape_ = {dice_.among({4, 12, 33, 64}), dice_.among({4, 12, 33, 64, 64})};
  const Index rim = dice_.below(2);
  usual_box_ = {{is_flat_ ? 0 : rim, rim}, {shape_[0] - (is_flat_ ? 0 : rim), shape_[1] - rim}};

  for (int slot = 0; slot < filled_slots; ++slot) {
    memory_.at(slot) = {std::vector<WatchedMemory::Element>(shape_.count()), shape_};
    std::vector<u32> values;
    for (WatchedMemory::Element& element : memory_.at(slot).elements)
      element = {values.emplace_back(dice_.number()), true};
    first_contents_.at(slot) = weft::to_device(values).reshaped(shape_);
  }
  written_ = whole(0);
  text_ = "arrays of " + std::to_string(shape_[0]) + " by " + std::to_string(shape_[1]);
  for (Index count = 4 + dice_.below(10); count > 0; --count) add_step();
}

void ChainScript::queue(Run& run) const {
  for (int slot = 0; slot < filled_slots; ++slot) {
    run.arrays.at(slot) = Grid::uninitialized(run.streams[0], shape_);
    weft::copy(run.streams[0], first_contents_.at(slot), run.arrays.at(slot));
    run.streams[0].record(); // Otherwise every script would fuse these copies again.
  }
  for (const auto& step : steps_) step(run);
}

void ChainScript::compare(const Run& run) const {
  for (int slot = 0; slot < slots; ++slot) {
    const std::vector<u32> got = run.arrays.at(slot).to_host();
    for (std::size_t at = 0; const WatchedMemory::Element& wanted : memory_.at(slot).elements) {
      if (wanted.is_defined && got.at(at) != wanted.value)
        throw Disagreement("element " + std::to_string(at) + " of array " + std::to_string(slot) +
                           " is " + std::to_string(got.at(at)) + ", not " +
                           std::to_string(wanted.value));
      ++at;
    }
  }
}

ChainScript::Place ChainScript::whole(int slot) const {
  const weft::Shape<2> shape = memory_.at(slot).shape;
  return {slot, 0, shape, {shape[1], 1}};
}

ChainScript::Place ChainScript::any_view(int slot) {
  Place place = whole(slot);
  if (place.extents.count() == 0) throw Illegal();
  const int dim = is_flat_ || dice_.one_in(2) ? 1 : 0;
  switch (dice_.below(14)) {
  case 0: // Shifted.
    place.offset = place.strides[dim];
    --place.extents[dim];
    break;
  case 1: // Reversed.
    place.offset = (place.extents[dim] - 1) * place.strides[dim];
    place.strides[dim] = -place.strides[dim];
    break;
  case 2: // Every other.
    place.offset = dice_.below(2) * place.strides[dim];
    place.strides[dim] *= 2;
    place.extents[dim] /= 2;
    break;
  case 3:
    if (!is_flat_) place = {slot, 0, {place.extents[1], place.extents[0]}, {1, place.extents[1]}};
    break;
  default: break;
  }
  if (place.extents.count() == 0) throw Illegal();
  return place;
}

ChainScript::Place ChainScript::source() {
  if (memory_.at(written_.slot).elements.empty() || dice_.one_in(3))
    return any_view(static_cast<int>(dice_.below(slots)));
  return dice_.one_in(4) ? any_view(written_.slot) : written_;
}

ChainScript::Place ChainScript::target() {
  if (dice_.one_in(2))
    return dice_.one_in(3) ? source() : any_view(static_cast<int>(dice_.below(slots)));
  const auto slot = static_cast<int>(filled_slots + dice_.below(slots - filled_slots));
  if (slot == written_.slot) throw Illegal();
  renew(slot, shape_);
  return any_view(slot);
}

weft::Box<2> ChainScript::any_box() {
  weft::Box<2> box = usual_box_;
  const int dim = is_flat_ || dice_.one_in(2) ? 1 : 0;
  switch (dice_.below(12)) {
  case 0: ++box.begin[dim]; break;
  case 1: --box.end[dim]; break;
  case 2: box = {{0, 0}, shape_}; break;
  case 3: box.end[dim] = std::max(shape_[dim] / 2, box.begin[dim] + 1); break;
  default: break;
  }
  return box;
}

WatchedView ChainScript::watch(const Place& place) {
  return {&memory_.at(place.slot), place.offset, place.extents, place.strides, &item_};
}

Grid ChainScript::array_at(const Run& run, const Place& place) {
  const Grid& array = run.arrays.at(place.slot);
  return Grid(weft::detail::View<u32, 2>{array.data() + place.offset, array.view().owner,
                                         place.extents, place.strides});
}

void ChainScript::renew(int slot, weft::Shape<2> shape) {
  memory_.at(slot) = {std::vector<WatchedMemory::Element>(shape.count()), shape};
  text_ += "; new " + std::to_string(slot);
  steps_.emplace_back([slot, shape, stream = stream_](Run& run) {
    run.arrays.at(slot) = Grid::uninitialized(run.streams[stream], shape);
  });
}

void ChainScript::for_each_element(const Place& place,
                                   const std::function<void(Index, Index)>& visit) {
  for (Index i = 0; i < place.extents[0]; ++i)
    for (Index j = 0; j < place.extents[1]; ++j, ++item_) visit(i, j);
}

void ChainScript::add_step() {
  using Adder = void (ChainScript::*)();
  constexpr std::array<Adder, 10> others{&ChainScript::add_fill,      &ChainScript::add_copy,
                                         &ChainScript::add_transform, &ChainScript::add_sum,
                                         &ChainScript::add_row_sums,  &ChainScript::add_release,
                                         &ChainScript::add_release,   &ChainScript::add_release,
                                         &ChainScript::add_read,      &ChainScript::add_failure};
  if (dice_.one_in(stream_odds_)) stream_ = static_cast<int>(dice_.below(streams));
  const Adder adder =
      dice_.below(5) < 3 ? &ChainScript::add_stage : others.at(dice_.below(others.size()));
  for (int tries = 0; tries < 12; ++tries) {
    for (WatchedMemory& memory : memory_)
      for (WatchedMemory::Element& element : memory.elements)
        element.writer = element.reader = WatchedMemory::nobody;
    const auto before = std::tuple(memory_, steps_.size(), text_);
    try {
      return (this->*adder)();
    } catch (const Illegal&) {
      memory_ = std::get<0>(before);
      steps_.resize(std::get<1>(before));
      text_ = std::get<2>(before);
    }
  }
}

/// The first of `places`, if there is one, is written.
void ChainScript::add(const std::string& what, std::initializer_list<Place> places,
                      std::function<void(Run&, const weft::Stream&)> step) {
  text_ += "; " + what + " on " + std::to_string(stream_);
  for (const auto& [slot, offset, extents, strides] : places)
    text_ += " " + std::to_string(slot) + "+" + std::to_string(offset) + "*" +
             std::to_string(strides[0]) + "," + std::to_string(strides[1]);
  if (places.size() != 0) written_ = *places.begin();
  steps_.emplace_back(
      [step = std::move(step), stream = stream_, is_elsewhere = dice_.one_in(20)](Run& run) {
        if (is_elsewhere && run.may_wait)
          std::async(std::launch::async, [&] { step(run, run.streams[stream]); }).get();
        else
          step(run, run.streams[stream]);
      });
}

void ChainScript::add_stage() {
  const Index number = dice_.below(std::ssize(stages_));
  const Stage& stage = stages_[number];
  const Place out = target();
  const Place a = source();
  const Place b = source();
  const weft::Box<2> box = any_box();
  const Operands<WatchedView> x{watch(out), watch(a),
                                watch(b),   dice_.among({0, 0, 1, -1}),
                                box.end[1], static_cast<u32>(dice_.number())};
  u32 total = 0;
  for (Index i = box.begin[0]; i < box.end[0]; ++i)
    for (Index j = box.begin[1];
         j < (stage.form == Stage::Form::rows ? box.begin[1] + 1 : box.end[1]); ++j, ++item_)
      total += stage.run_item(x, i, j);
  // Its place may be one that an earlier stage reads, but not this one.
  const Place result =
      stage.form == Stage::Form::total ? whole(static_cast<int>(dice_.below(slots))) : out;
  if (stage.form == Stage::Form::total) watch(result)(0, 0) = total;
  add("stage " + std::to_string(number) + " over " + std::to_string(box.begin[0]) + "," +
          std::to_string(box.begin[1]) + " to " + std::to_string(box.end[0]) + "," +
          std::to_string(box.end[1]) + " shifted " + std::to_string(x.shift),
      {out, a, b}, [=, shift = x.shift, salt = x.salt](Run& run, const weft::Stream& stream) {
        stage.launch(
            stream,
            {array_at(run, out), array_at(run, a), array_at(run, b), shift, box.end[1], salt}, box,
            first_of(array_at(run, result)));
      });
}

void ChainScript::add_fill() {
  const Place to = target();
  const auto value = static_cast<u32>(dice_.number());
  for_each_element(to, [&](Index i, Index j) { watch(to)(i, j) = value; });
  add("fill", {to},
      [=](Run& run, const weft::Stream& stream) { weft::fill(stream, array_at(run, to), value); });
}

void ChainScript::add_copy() {
  const Place to = target();
  const Place from = source();
  if (from.extents != to.extents) throw Illegal();
  for_each_element(to, [&](Index i, Index j) { watch(to)(i, j) = u32{watch(from)(i, j)}; });
  add("copy", {to, from}, [=](Run& run, const weft::Stream& stream) {
    weft::copy(stream, array_at(run, from), array_at(run, to));
  });
}

void ChainScript::add_transform() {
  const Place to = target();
  const Place from = dice_.one_in(3) ? to : source();
  const bool is_in_place =
      from.slot == to.slot && from.offset == to.offset && from.strides == to.strides;
  if (from.extents != to.extents || (from.slot == to.slot && !is_in_place)) throw Illegal();
  const auto mix = [](u32 x) { return x * 7 + (x >> 9); };
  for_each_element(to, [&](Index i, Index j) { watch(to)(i, j) = mix(watch(from)(i, j)); });
  add("transform", {to, from}, [=](Run& run, const weft::Stream& stream) {
    weft::transform(stream, array_at(run, from), array_at(run, to), mix);
  });
}

void ChainScript::add_sum() {
  const Place from = source();
  const Place to = whole(static_cast<int>(dice_.below(slots)));
  u32 total = 0;
  for_each_element(from, [&](Index i, Index j) { total += watch(from)(i, j); });
  watch(to)(0, 0) = total;
  add("sum", {to, from}, [=](Run& run, const weft::Stream& stream) {
    weft::reduce(stream, array_at(run, from), u32{0}, std::plus<u32>{},
                 {.into = first_of(array_at(run, to))});
  });
}

void ChainScript::add_row_sums() {
  const Place from = source();
  const auto slot = static_cast<int>(filled_slots + dice_.below(slots - filled_slots));
  if (is_flat_ || slot == from.slot) throw Illegal();
  const weft::Shape<2> shape{from.extents[0], 1};
  std::vector<WatchedMemory::Element> sums(shape[0], {0, true});
  for_each_element(from, [&](Index i, Index j) { sums[i].value += watch(from)(i, j); });
  memory_.at(slot) = {sums, shape};
  add("row sums", {whole(slot), from}, [=](Run& run, const weft::Stream& stream) {
    run.arrays.at(slot) =
        weft::reduce(stream, array_at(run, from), weft::Axis(1), u32{0}, std::plus<u32>{})
            .reshaped(shape);
  });
}

void ChainScript::add_release() {
  for (int slot = filled_slots; slot < slots; ++slot) {
    if (dice_.one_in(3) || (slot == written_.slot && !dice_.one_in(4))) continue;
    memory_.at(slot) = {};
    add("free " + std::to_string(slot), {},
        [slot](Run& run, const weft::Stream& /*stream*/) { run.arrays.at(slot) = {}; });
  }
}

void ChainScript::add_read() {
  if (may_fail_) return;
  const Place from = source();
  const Index i = dice_.below(from.extents[0]);
  const Index j = dice_.below(from.extents[1]);
  const u32 wanted = watch(from)(i, j);
  add("read " + std::to_string(from.slot), {}, [=](Run& run, const weft::Stream& /*stream*/) {
    if (run.may_wait && array_at(run, from).get(i, j) != wanted)
      throw Disagreement("a read in mid-script is wrong");
  });
}

void ChainScript::add_failure() {
  if (!may_fail_) return;
  const Place from = source();
  const u32 seen = watch(from)(0, 0);
  fails_ = true;
  add("fail", {}, [=](Run& run, const weft::Stream& stream) {
    // It fails only if it gets the right value.
    const auto check = [array = array_at(run, from), seen](Index /*i*/) {
      if (array(0, 0) == seen) weft_fail("it was meant to");
    };
    weft::for_each(stream, 1, check, {.name = failure_name});
  });
}

} // namespace differential
