/// Launches and chains that repeat are memoised. Whatever changes must still be seen.
#include "support.hpp"

#include <chrono>
#include <cstdlib>
#include <thread>

namespace conformance {
namespace {

using Word = std::uint32_t;

/// A step of three loops and a temporary, on the device and on the host.
class Program {
public:
  /// Each is one way in which a step can differ from the last.
  struct Step {
    Word factor = 3;
    Word addend = 1;
    Index length = size - 4;
    Index shift = 0;      ///< Of the input.
    Index read_ahead = 0; ///< In the temporary, which then cannot be fused.
    int target = 0;
    bool keeps_temporary = false;
    bool reads_elsewhere = false; ///< Another stream reads the temporary.
    bool stops_early = false;
    bool waits_midway = false;
    bool sleeps_midway = false;
  };

  void run(const Step& step) {
    const Array<Word> in = x_.slice(weft::Range{step.shift, size});
    const Array<Word> out = targets_.at(step.target);
    const auto t = Array<Word>::uninitialized(size - 4);
    const auto made = [&](Index i) { return step.factor * static_cast<Word>(i + step.shift); };
    const Index length = step.length - step.read_ahead;

    weft::for_each(step.length, [=, factor = step.factor](Index i) { t[i] = factor * in[i]; });
    if (step.waits_midway) weft::synchronize();
    if (step.sleeps_midway) std::this_thread::sleep_for(std::chrono::milliseconds(3));
    weft::for_each(length, [out, ahead = t.slice(weft::Range{step.read_ahead, t.size()}),
                            addend = step.addend](Index i) { out[i] += ahead[i] + addend; });
    std::vector<Word>& host = wanted_.at(step.target);
    for (Index i = 0; i < length; ++i) host[i] += made(i + step.read_ahead) + step.addend;
    if (!step.stops_early) {
      weft::for_each(length, [=](Index i) { out[i] *= 5; });
      for (Index i = 0; i < length; ++i) host[i] *= 5;
    }

    const Array<Word> whole = t.slice(weft::Range{0, step.length});
    if (step.reads_elsewhere) {
      const Array<Word> seen = seen_.slice(weft::Range{0, step.length});
      weft::for_each(other_, step.length, [=](Index i) { seen[i] = whole[i]; });
      EXPECT_TRUE(holds(seen, made));
    }
    if (step.keeps_temporary) EXPECT_TRUE(holds(whole, made));
  }

  void check() const {
    EXPECT_TRUE(holds(targets_[0], wanted_[0]));
    EXPECT_TRUE(holds(targets_[1], wanted_[1]));
  }

private:
  static constexpr Index size = 2004;

  Array<Word> x_ = counting<Word>(size);
  Array<Word> seen_{size};
  std::array<Array<Word>, 2> targets_{Array<Word>(size), Array<Word>(size)};
  std::array<std::vector<Word>, 2> wanted_{std::vector<Word>(size), std::vector<Word>(size)};
  weft::Stream other_;
};

Program::Step changed(Program::Step step, unsigned what) {
  switch (what) {
  case 0: ++step.factor; break;
  case 1: ++step.addend; break;
  case 2: step.length -= 4; break;
  case 3: step.shift = 4; break;
  case 4: step.read_ahead = 4; break;
  case 5: step.target = 1; break;
  case 6: step.keeps_temporary = true; break;
  case 7: step.reads_elsewhere = true; break;
  case 8: step.stops_early = true; break;
  case 9: step.waits_midway = true; break;
  default: step.sleeps_midway = true;
  }
  return step;
}

void interrupt_a_routine(const char* adapt, Index longest_routine) {
  in_new_process(
      [=] {
        setenv("WEFT_LOG", "fusion", 1);
        setenv("WEFT_ADAPT", adapt, 1);
        setenv("WEFT_EXCLUSIVE", "1", 1);
        Program program;
        Dice dice(19);
        constexpr unsigned changes = 11;
        for (unsigned round = 0; round < 3 * changes; ++round) {
          Program::Step routine;
          // A chain that drops nothing ends by itself, and others when their temporary dies.
          routine.keeps_temporary = round >= 2 * changes;
          for (Index left = dice.between(4, longest_routine); left > 0; --left)
            program.run(routine);
          program.run(changed(routine, round % changes));
          if (dice.between(0, 1) == 0) program.check();
        }
        program.check();
      },
      "weft: fused [^\n]*without storing 1 array");
}

TEST(Repetition, EachChangeToARoutineIsSeen) { interrupt_a_routine("each", 16); }

TEST(Repetition, EachChangeToATunedRoutineIsSeen) {
  if (!is_real_gpu() && weft::default_device().info().kind != weft::DeviceKind::cpu)
    GTEST_SKIP() << "skipped: this device has no timing of its own to decide what is fused";
  interrupt_a_routine("eager", 400);
}

TEST(Repetition, AFillThatEndsAChainEarlyReachesAnArrayAtADeadOnesAddress) {
  in_new_process([] {
    setenv("WEFT_ADAPT", "eager", 1);
    setenv("WEFT_EXCLUSIVE", "1", 1);
    const Array<int> total(2048);
    std::vector<std::string> neighbours;
    neighbours.reserve(1000);
    for (int round = 0; round < 40; ++round) {
      {
        const auto x = Array<int>::uninitialized(total.size());
        for (int step = 0; step < 70; ++step) {
          if (step % 64 == 0) {
            weft::fill(x, 1);
            weft::synchronize();
          }
          weft::fill(x, 1);
          weft::for_each(x.size(), [=](Index i) { total[i] += x[i]++; });
        }
        weft::synchronize();
      }
      weft::default_device().release_memory();
      // These take the place of the records that have just been freed.
      for (std::size_t bytes = 16; bytes <= 72; bytes += 8) neighbours.emplace_back(bytes - 1, 'A');
    }
    EXPECT_TRUE(holds_only(total, 40 * 70));
  });
}

TEST(Repetition, AKernelThatLeavesItsViewFollowsItsAllocationsNewSize) {
  // Both sizes get the same block of the pool, so the captures do not change.
  const weft::Stream other;
  for (const Index length : {100, 112}) {
    const Array<int> x(length);
    const Array<int> head = x.slice(weft::Range{0, 1});
    const Array<int> last(1);
    const Array<Index> place(1, length - 1);
    const auto bump = [=](Index /*i*/) { ++head.data()[place[0]]; };
    for (int launch = 0; launch < 100; ++launch) weft::for_each(other, 1, bump);
    Gate gate(other);
    weft::for_each(other, 1, bump);
    weft::copy(x.slice(weft::Range{length - 1, length}), last);
    gate.open();
    EXPECT_EQ(last.get(0), 101);
  }
}

} // namespace
} // namespace conformance
