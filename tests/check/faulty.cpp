// Small programs with one fault each, and their nearest relatives that have none.
#include <weft/weft.hpp>

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>
#include <numeric>

namespace {

using weft::Array;
using weft::Index;
using weft::Item;

constexpr Index n = 100;
const weft::Grid<1> grid{2, 64};

void index_in_wrong_dimension(Index) {
  // The address is inside the array, so a check of addresses would pass it.
  const auto u = Array<float, 2>({4, 8}).named("pressure");
  weft::for_each(u.shape(),
                 [&](Index j, Index i) { u(j, i) = j == 1 && i == 7 ? u(j, i + 1) : 0; });
  u.get(0, 0);
}

void index_given(Index index) {
  const Array<int> whole(n);
  const Array<int> part = whole.slice(weft::Range{10, 20});
  weft::launch(grid, [=](Item<1> it) {
    if (it.global_id() == 70) part[index] = 1;
    it.barrier();
  });
  try {
    whole.get(0);
    whole.device().synchronize();
  } catch (const weft::KernelError&) {
    std::puts("caught");
  }
}

void inside_an_element(Index count) {
  const Array<std::array<double, 3>> cells(12);
  weft::for_each(count, [=](Index i) {
    for (double& value : cells[i]) value += 1;
  });
}

/// Long rows, whose checks are made once for all their elements.
void shifted_rows(Index shift) {
  const Array<float, 2> u({40, 1000}, 1.0F);
  const Array<float, 2> v(u.shape());
  weft::for_each(u.box().shrunk(2),
                 [=](Index j, Index i) { v(j, i) = u(j, i + shift) + u(j, 999 - i); });
  std::printf("%g\n", weft::sum(v).get());
}

void guarded_indices(Index) {
  const Array<int> x(n, 1);
  const Array<int> y(n);
  const Array<int> none;
  weft::for_each(n, [=](Index i) {
    y[i] = (i + 1 < n ? x[i + 1] : x[0]) + std::accumulate(&x[i], &x[n], 0) +
           (none.empty() ? 0 : none[i]);
  });
  const Array<int> copied(n);
  const auto offsets = weft::to_device(std::vector<Index>{0, n, n});
  weft::for_each(2, [=](Index row) {
    const int* first = &x[offsets[row]];
    const int* last = &x[offsets[row + 1]];
    std::copy(first, last, &copied[offsets[row]]);
    if (first != last) copied[0] = *std::max_element(first, last);
  });
  std::printf("%d\n", y.get(0));
}

/// It races unless `stride` keeps readers and writers apart.
void neighbours(Index stride) {
  const auto x = Array<char>(2 * n + 1).named("cells");
  weft::for_each(n, [=](Index i) { x[stride * i] = static_cast<char>(x[stride * i + 1] + 1); });
}

void counter(Index atomic) {
  const Array<int> total(1);
  weft::for_each({3, 5}, [=](Index, Index) {
    if (atomic != 0)
      weft::atomic_add(total[0], 1);
    else
      total[0] += 1;
  });
}

/// 0 has no barrier, 1 a subgroup's and 2 the group's.
void tile(Index waits) {
  const Array<Index> out(128);
  weft::launch(grid, [=](Item<1> it) {
    auto* cells = it.local<Index, 64>();
    cells[it.local_id()] = it.global_id();
    if (waits == 1) it.subgroup().barrier();
    if (waits == 2) it.barrier();
    out[it.global_id()] = cells[63 - it.local_id()];
  });
}

void early_return(Index) {
  const Array<int> out(n);
  weft::launch(grid, [=](Item<1> it) {
    if (it.global_id() >= n) return;
    it.barrier();
    out[it.global_id()] = 1;
  });
  out.get(0);
}

void lock(Index) {
  const Array<int> state(2);
  weft::for_each(n, [=](Index) {
    while (weft::atomic_exchange(state[0], 1) != 0) {
    }
    weft::acquire_fence();
    state[1] += 1;
    weft::release_fence();
    weft::atomic_store(state[0], 0);
  });
}

void partly_written(Index written) {
  const auto x = Array<float>::uninitialized(n).named("field");
  const Array<float> y(n);
  weft::for_each(written, [=](Index i) { x[i] = 1; });
  weft::for_each(n, [=](Index i) { y[i] = x[i]; });
}

void written_unseen(Index) {
  struct Padded {
    char tag;
    double value;
  };
  const auto bytes = Array<unsigned char>::uninitialized(1024);
  const auto padded = Array<Padded>::uninitialized(n);
  const auto copies = Array<Padded>::uninitialized(n);
  for (int value = 0; value < 256; ++value) {
    const auto last = Array<unsigned char>::uninitialized(1);
    *last.data() = static_cast<unsigned char>(value);
    weft::sum(last);
  }
  struct Flags {
    unsigned low : 3, high : 9;
  };
  const auto flags = Array<Flags>::uninitialized(n);
  weft::for_each(n, [=](Index i) {
    flags[i].low = 1;
    flags[i].high = 2;
  });
  std::iota(bytes.data(), bytes.data() + 1024, 0);
  weft::for_each(n, [=](Index i) {
    padded[i].tag = static_cast<char>(bytes[i] + bytes[i + 0xa0] + bytes[0xa5 + 256]);
    padded[i].value = 1;
    Padded copy = padded[i];
    copy.value += 1;
    copies[i] = copy;
  });
}

/// 0 has no wait. The others are right: an event, a host wait, halves, and a read of the result.
void two_streams(Index how) {
  const weft::StreamOptions manual{.ordering = weft::Ordering::manual};
  const weft::Stream first(weft::default_device(), manual);
  const weft::Stream second(weft::default_device(), manual);
  const auto x = Array<int>(2 * n).named("shared");
  x.device().synchronize();
  weft::for_each(first, n, [=](Index i) { x[2 * i] = 1; }, {.name = "producer"});
  if (how == 1) second.wait(first.record());
  if (how == 2) first.synchronize();
  if (how == 4) x.get(0);
  const Index shift = how == 3 ? 1 : 0;
  weft::for_each(second, n, [=](Index i) { x[2 * i + shift] += 1; }, {.name = "consumer"});
}

void fill_not_awaited(Index) {
  const weft::Stream manual(weft::default_device(), {.ordering = weft::Ordering::manual});
  const Array<int> x(n);
  weft::for_each(manual, n, [=](Index i) { x[i] += 1; });
}

void algorithms(Index) {
  for (const Index size : {1000, 20'001}) {
    const auto x = Array<int>::uninitialized(size);
    const auto out = Array<int>::uninitialized(size);
    weft::for_each(size, [=](Index i) { x[i] = static_cast<int>(i * 7919 % 1009); });
    weft::inclusive_scan(x, out);
    weft::histogram(x, 10, 0, 1009);
    weft::argmin(x);
    weft::copy_if(x, [](int value) { return value % 3 == 0; });
    weft::sort(out, [](int a, int b) { return a % 100 < b % 100; });
    weft::sort_by_key(x, out);
    std::printf("%lld\n", static_cast<long long>(weft::sum(weft::unique(x)).get()));
  }
}

void from_the_manual(Index mended) {
  // NOLINTBEGIN(bugprone-suspicious-include)
  if (mended == 0) {
#include <checking/a-wrong-kernel.cpp>
  } else {
#include <checking/a-wrong-kernel-2.cpp>
  }
  // NOLINTEND(bugprone-suspicious-include)
}

} // namespace

int main(int count, char** words) {
  const std::map<std::string, void (*)(Index)> programs{{"dimension", index_in_wrong_dimension},
                                                        {"index", index_given},
                                                        {"guarded", guarded_indices},
                                                        {"rows", shifted_rows},
                                                        {"element", inside_an_element},
                                                        {"neighbours", neighbours},
                                                        {"counter", counter},
                                                        {"tile", tile},
                                                        {"return", early_return},
                                                        {"lock", lock},
                                                        {"partly", partly_written},
                                                        {"unseen", written_unseen},
                                                        {"streams", two_streams},
                                                        {"fill", fill_not_awaited},
                                                        {"algorithms", algorithms},
                                                        {"manual", from_the_manual}};
  programs.at(words[1])(count > 2 ? std::stol(words[2]) : 0);
}
