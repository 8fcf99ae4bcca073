// Kernels that work, kernels that fail, and one that is refused.
#include "worker.hpp"

#include <algorithm>
#include <cstdio>
#include <numeric>

namespace weft::soak {
namespace {

/// The factor seldom changes, so the kernel is compiled again for it.
void scale_and_add(Worker& worker) {
  const auto [from, to] = worker.two_parts();
  const Value factor = worker.one_in(200) ? worker.value() : 3;
  for_each(worker.stream(to), to.size(),
           [x = from.array, y = to.array, factor](Index i) { y[i] += factor * x[i]; });
  Values values = to.expected();
  for (std::size_t i = 0; const Value value : from.expected()) values[i++] += factor * value;
  to.expect(values);
}

/// A chain that comes often enough to be fused, while other threads wait, poll and fork.
void add_through_temporary(Worker& worker) {
  const auto [from, to] = worker.two_parts();
  const Stream stream = worker.stream(to);
  constexpr Value times = 8;
  for (Value time = 0; time < times; ++time) {
    const auto doubled = Array<Value>::uninitialized(stream, to.size());
    for_each(stream, to.size(), [x = from.array, doubled](Index i) { doubled[i] = 2 * x[i]; });
    for_each(stream, to.size(), [y = to.array, doubled](Index i) { y[i] += doubled[i]; });
  }
  Values values = to.expected();
  for (std::size_t i = 0; const Value value : from.expected()) values[i++] += 2 * times * value;
  to.expect(values);
}

/// It reaches its array through the host's memory.
void add_by_reference(Worker& worker) {
  const Tracked to = worker.part();
  const Value term = worker.value();
  const Array<Value>& array = to.array;
  for_each(worker.stream(to), to.size(), [&](Index i) { array[i] += term; });
  Values values = to.expected();
  for (Value& value : values) value += term;
  to.expect(values);
}

/// Each group size is compiled separately, so the rare ones keep the compiler at work for long.
void reverse_in_groups(Worker& worker) {
  constexpr Index most = 256;
  const Index size = worker.one_in(25) ? 1 + worker.pick(most) : 32;
  const Index groups = 1 + worker.pick(least_length / size);
  const Tracked part = worker.whole().slice(0, groups * size, 1);
  launch(worker.stream(part), Grid<1>{{groups}, {size}}, [x = part.array](Item<1> item) {
    Value* tile = item.local<Value, most>();
    tile[item.local_id()] = x[item.global_id()];
    item.barrier();
    const Value mirrored = tile[item.group_size() - 1 - item.local_id()];
    x[item.global_id()] = mirrored + item.group_reduce(mirrored, std::plus<>{});
  });
  Values values = part.expected();
  for (auto group = values.begin(); group != values.end(); group += size) {
    const Value total = std::accumulate(group, group + size, Value{0});
    std::reverse(group, group + size);
    for (Value& value : std::span(group, size)) value += total;
  }
  part.expect(values);
}

void add_atomically(Worker& worker) {
  const auto [from, part] = worker.two_parts();
  const Tracked to = part.slice(0, 1, 1);
  for_each(worker.stream(to), from.size(),
           [x = from.array, total = to.array](Index i) { atomic_add(total[0], x[i]); });
  const Values terms = from.expected();
  to.expect_all(std::accumulate(terms.begin(), terms.end(), to.expected()[0]));
}

/// Sets each element to its index, and fails at `bad`.
void number_but_for(const Stream& stream, const Array<Value>& x, Index bad) {
  for_each(stream, x.size(),
           [=](Index i) {
             if (i == bad) throw std::runtime_error("bad");
             x[i] = static_cast<Value>(i);
           },
           {.name = planted_mark});
}

/// It needs a report buffer all the same.
void kernel_that_could_fail(Worker& worker) {
  const Tracked to = worker.part();
  number_but_for(worker.stream(to), to.array, -1);
  Values values(to.size());
  std::iota(values.begin(), values.end(), Value{0});
  to.expect(values);
}

/// The failure is raised once: here, or by a worker that waits for the whole device.
void fail_on_purpose(Worker& worker) {
  const Stream stream(worker.device());
  const auto x = Array<Value>::uninitialized(stream, 1 + worker.pick(least_length));
  if (worker.one_in(2))
    number_but_for(stream, x, worker.pick(x.size()));
  else
    stream.enqueue(writes(x), [] { throw std::runtime_error(std::string(planted_mark)); });
  worker.round.failures_planted.add();

  const Faults spared(0);
  const auto wait = [&] {
    switch (worker.pick(4)) {
    case 0: return stream.synchronize();
    case 1: return stream.record().synchronize();
    case 2: return static_cast<void>(x.to_host());
    default:
      const Stream other(worker.device());
      other.wait(stream.record());
      other.synchronize();
    }
  };
  if (raises_planted(wait)) worker.round.failures_raised.add();
  require(!raises_planted(wait), "a failure was raised late, or twice");
}

void refused_kernel(Worker& worker) {
  const Tracked to = worker.part();
  try {
    for_each(worker.stream(to), to.size(), [x = to.array](Index i) { x[i] = std::fgetc(stdin); });
  } catch (const CompileError& error) {
    if (is_injected(error)) throw;
    return;
  }
  require(false, "a kernel that reads a file was not refused");
}

} // namespace

std::span<Operation> kernel_operations() {
  using enum Operation::Kind;
  static Operation all[] = {{"for_each", 14, all_or_nothing, scale_and_add},
                            {"for_each by reference", 4, all_or_nothing, add_by_reference},
                            {"chain", 6, in_parts, add_through_temporary},
                            {"group kernel", 6, all_or_nothing, reverse_in_groups},
                            {"atomics", 3, all_or_nothing, add_atomically},
                            {"kernel that could fail", 4, all_or_nothing, kernel_that_could_fail},
                            {"planted failure", 3, calm_only, fail_on_purpose},
                            {"refused kernel", 1, all_or_nothing, refused_kernel}};
  return all;
}

} // namespace weft::soak
