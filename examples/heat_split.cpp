// The heat example, with its rows shared between the best device and the CPU.
//
// Each step updates the row that the other side needs, sends it on a second stream, and updates the
// interior meanwhile. Weft adds every wait, so the host only queues.
#include "plate.hpp"

#include <cstdio>
#include <utility>

namespace {

using heat::Field;
using weft::Index;

/// Some of the plate's rows, between two that are a border or the other side's.
struct Part {
  Part(Index first_row, Index rows, Index n, weft::Device device)
      : u(heat::initial_rows(first_row - 1, rows + 2, n, device)),
        next(heat::initial_rows(first_row - 1, rows + 2, n, device)), work(device),
        post(device, {.priority = weft::Priority::high}) {}

  Index rows() const { return u.shape(0) - 2; }

  /// The views hold only what the kernel touches, so that it need not wait for the other rows.
  void advance(Index first, Index count) const {
    const weft::Range around{first - 1, first + count + 1};
    heat::advance(work, u.slice(around, weft::all),
                  next.slice(weft::Range{first, first + count}, weft::all));
  }

  Field u, next;
  weft::Stream work, post;
};

double simulate(Index n, Index steps, Index cpu_rows) {
  Part top(1, n - cpu_rows, n, weft::default_device());
  Part bottom(n - cpu_rows + 1, cpu_rows, n, weft::device("cpu"));
  for (Index step = 0; step < steps; ++step) {
    top.advance(top.rows(), 1);
    bottom.advance(1, 1);
    weft::copy(top.post, top.next.slice(top.rows(), weft::all), bottom.next.slice(0, weft::all));
    weft::copy(bottom.post, bottom.next.slice(1, weft::all),
               top.next.slice(top.rows() + 1, weft::all));
    top.advance(1, top.rows() - 1);
    bottom.advance(2, bottom.rows() - 1);
    for (Part* part : {&top, &bottom}) std::swap(part->u, part->next);
  }
  return (heat::total(top.u) + heat::total(bottom.u)) / static_cast<double>(n * n);
}

} // namespace

int main(int argc, char** argv) try {
  const Index n = heat::argument(argc, argv, 1, 2000);
  const Index steps = heat::argument(argc, argv, 2, 500);
  const Index cpu_rows = heat::argument(argc, argv, 3, (n + 19) / 20);
  if (argc > 4 || steps < 0 || cpu_rows < 1 || cpu_rows >= n) {
    std::fputs("Usage: heat_split [SIZE [STEPS [ROWS ON THE CPU, from 1 to SIZE - 1]]]\n", stderr);
    return 2;
  }
  std::printf("%ld rows on %s, %ld on cpu\n", n - cpu_rows, weft::default_device().id().c_str(),
              cpu_rows);
  std::printf("Mean at the end: %.6f\n", simulate(n, steps, cpu_rows));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
