/// The logic of the cuda back end, over the mock library.
#include "drivers/cuda/discover.hpp"

#include "helpers.hpp"
#include "mock_cuda.hpp"

#include <algorithm>
#include <random>

namespace weft::detail::driver::cuda_like {
namespace {

class Cuda : public testing::Test {
protected:
  /// Discovers the device with the mock as it is now.
  Device& device() {
    if (discovery_.devices.empty()) discovery_ = cuda::discover_through(mock.api);
    return *discovery_.devices.at(0);
  }

  std::unique_ptr<Kernel> load(const char* code = "direct", std::uint32_t threads = 256) {
    return device().load({.code = code, .group_threads = threads, .tile = mock.tile}, "add");
  }

  Ticket count(Queue& queue, const Kernel& kernel) {
    return queue.launch_loop(
        kernel,
        bytes_of(AddArguments{{.end{1, 1, 1}}, reinterpret_cast<std::uintptr_t>(&counted)}));
  }

  MockCuda mock;
  std::uint32_t counted = 0;

private:
  Discovery discovery_;
};

TEST_F(Cuda, DescribesADeviceWithoutStartingIt) {
  EXPECT_EQ(device().name(), "Mock GPU");
  EXPECT_EQ(device().target().architecture, "sm_90");
  EXPECT_EQ(device().info().local_memory_bytes, 200U << 10);
  EXPECT_FALSE(mock.retained);
}

TEST_F(Cuda, SharedMemoryIsManaged) {
  EXPECT_NE(device().allocate_shared(8)->host(), nullptr);
  EXPECT_EQ(mock.managed_allocations, 1);
}

TEST_F(Cuda, SharedMemoryIsPinnedWhereTheHostCannotTouchManagedMemoryBesideKernels) {
  mock.concurrent_managed_access = 0;
  EXPECT_NE(device().allocate_shared(8)->host(), nullptr);
  EXPECT_EQ(mock.managed_allocations, 0);
}

TEST_F(Cuda, TimersNeverWaitAndShareAnEventUnlessOtherWorkMayComeBetween) {
  const auto kernel = load();
  const auto queue = device().make_queue();
  const auto timed = [&](int launches) {
    queue->start_timer();
    for (int launch = 0; launch < launches; ++launch) count(*queue, *kernel);
    return queue->stop_timer();
  };
  const auto slow = timed(5);
  const auto fast = timed(1);
  EXPECT_EQ(mock.events_made, 3);
  static_cast<OpaqueStream*>(queue->native_handle())->pending.emplace_back([] {});
  const auto last = timed(2);
  EXPECT_FALSE(slow->read());
  EXPECT_EQ(counted, 0U);

  queue->finish();
  for (const auto& [timer, start, length] :
       {std::tuple{&slow, 0, 5}, {&fast, 5, 1}, {&last, 7, 2}}) {
    const Interval interval = (*timer)->read().value();
    EXPECT_NEAR(interval.start, 1e6 * start, 2);
    EXPECT_NEAR(interval.length, 1e6 * length, 2);
  }
}

TEST_F(Cuda, SaysWhyThereIsNoDevice) {
  const auto reason = [&] { return cuda::discover_through(mock.api).reason; };
  mock.major = 6;
  EXPECT_EQ(reason(), "the Mock GPU is sm_60, and Weft needs sm_70 or later");
  mock.version = 11040;
  EXPECT_TRUE(mentions(reason(), "CUDA 11.4, and Weft needs 11.8"));
  mock.failure = Status::not_initialized;
  EXPECT_TRUE(mentions(reason(), "does not start: it went wrong (MOCK_ERROR)"));
  mock.devices = 0;
  EXPECT_TRUE(mentions(reason(), "finds no GPU"));
}

TEST_F(Cuda, DependentLaunchesNeedANewGpuAndDriver) {
  const auto dependent_launch = [&](int major, int version) {
    mock.major = major;
    mock.version = version;
    return cuda::discover_through(mock.api).devices.at(0)->target().has(
        contract::dependent_launches);
  };
  EXPECT_TRUE(dependent_launch(9, 12030));
  EXPECT_FALSE(dependent_launch(9, 12020));
  EXPECT_FALSE(dependent_launch(8, 13000));
}

TEST_F(Cuda, LeavesTheCallersContextAndFreesWhatItMade) {
  OpaqueContext foreign;
  for (ContextHandle own : {ContextHandle{}, &foreign, &mock.primary}) {
    mock.current = own;
    {
      const auto buffer = device().allocate(8);
      const auto kernel = load();
      const auto queue = device().make_queue();
      queue->done(count(*queue, *kernel));
      EXPECT_EQ(mock.current, own);
      EXPECT_THROW(load("nonsense"), CompileError);
    }
    EXPECT_EQ(mock.current, own);
    EXPECT_TRUE(mock.streams.back().destroyed);
  }
  EXPECT_EQ(counted, 3U);
  EXPECT_EQ(mock.allocations.size() + mock.events_alive + mock.modules_alive, 0U);
}

TEST_F(Cuda, RecordsAnEventOnlyWhenAskedAndOnlyOnce) {
  const auto kernel = load();
  const auto queue = device().make_queue();
  queue->wait(count(*queue, *kernel));
  const Ticket early = count(*queue, *kernel);
  const Ticket late = count(*queue, *kernel);
  EXPECT_EQ(mock.events_made, 0);

  for (int poll = 0; poll < 5; ++poll) {
    EXPECT_FALSE(queue->done(early) || queue->done(late));
    count(*queue, *kernel);
  }
  EXPECT_EQ(mock.events_made, 1);
  mock.streams.back().run_until(3);
  EXPECT_TRUE(queue->done(early));
  EXPECT_EQ(queue->completed(), late);
}

TEST_F(Cuda, AMarkIsWaitedForWithoutLaterWorkAndMarksDoNotPileUp) {
  const auto kernel = load();
  const auto queue = device().make_queue();
  count(*queue, *kernel);
  const Ticket mark = queue->mark();
  count(*queue, *kernel);
  queue->wait(mark);
  EXPECT_EQ(counted, 1U);

  mock.streams.back().run_until(2);
  for (int again = 0; again < 1000; ++again) queue->mark();
  EXPECT_LE(mock.events_alive, 16);
}

TEST_F(Cuda, CoversEveryIndexOnceWhateverTheLimits) {
  std::mt19937 random(5);
  mock.limits = {{64, 8, 2}, {3, 2, 2}};
  const auto queue = device().make_queue();
  for (int trial = 0; trial < 300; ++trial) {
    AddArguments arguments{};
    auto& [begin, end, report, tag, unused] = arguments.header;
    for (int axis = 0; axis < 3; ++axis) {
      mock.tile[axis] = 1 + random() % 4;
      begin[axis] = std::int64_t(random() % 7);
      end[axis] =
          begin[axis] + 1 + std::int64_t(random() % 2 * (random() % (axis == 0 ? 700 : 20)));
    }
    std::vector<std::uint32_t> cells(end[0] * end[1] * end[2]);
    arguments.cells = reinterpret_cast<std::uintptr_t>(cells.data());
    // Half of the argument blocks are too large to pass by value.
    std::vector<std::byte> block(trial % 2 == 0 ? 4096 : 4097 + random() % 100'000);
    std::ranges::copy(bytes_of(arguments), block.begin());
    const std::uint32_t threads = 16 + random() % 300;
    const auto kernel = load(trial % 2 == 0 ? "direct" : "indirect", threads);
    queue->wait(queue->launch_loop(*kernel, block));

    const Extents& shape = mock.launches.back().block;
    ASSERT_LE(shape[0] * shape[1] * shape[2], threads);
    for (std::int64_t at = 0; at < std::ssize(cells); ++at) {
      const bool inside = at % end[0] >= begin[0] && at / end[0] % end[1] >= begin[1] &&
                          at / end[0] / end[1] >= begin[2];
      ASSERT_EQ(cells[at], inside ? 1U : 0U) << "trial " << trial << ", cell " << at;
    }
  }
  EXPECT_GT(mock.launches.size(), 1000U);
}

TEST(Geometry, BlocksFitTheShape) {
  const auto block = [](std::int64_t x, std::int64_t y, std::int64_t z) {
    return loop_geometry({.end{x, y, z}}, {256}, {1024, 1024, 64}).block;
  };
  EXPECT_EQ(block(1 << 20, 1, 1), (Extents{256, 1, 1}));
  EXPECT_EQ(block(8192, 8192, 1), (Extents{128, 2, 1}));
  EXPECT_EQ(block(3, 70'000, 1), (Extents{3, 85, 1}));
  EXPECT_EQ(block(130, 1000, 1), (Extents{96, 2, 1}));
  EXPECT_EQ(block(2, 2, 1000), (Extents{2, 2, 64}));
}

TEST(Geometry, SplitsHugeAndNegativeRangesOnTileEdges) {
  const contract::LaunchHeader whole{.begin{-5, 0, 0}, .end{std::int64_t{1} << 42, 1, 1}};
  const Geometry geometry = loop_geometry(whole, {256, {4, 1, 1}}, {1024, 1024, 64});
  constexpr std::uint32_t most = 0x7fffffff;
  std::vector<std::pair<std::int64_t, std::uint32_t>> grids;
  for_each_grid(geometry, whole, {most, 1, 1}, [&](const auto& header, const Extents& grid) {
    grids.emplace_back(header.begin[0], grid[0]);
  });
  constexpr std::int64_t reach = std::int64_t{most} * 1024;
  EXPECT_EQ(grids, (decltype(grids){{-5, most}, {reach - 8, most}, {2 * reach - 8, 3}}));
}

TEST_F(Cuda, CountsStaticLocalMemoryWhetherOrNotTheCodeDeclaresIt) {
  const auto queue = device().make_queue();
  const AddArguments arguments{{.end{1, 1, 1}}, reinterpret_cast<std::uintptr_t>(&counted)};
  for (const int declared : {0, 40 << 10}) {
    mock.static_shared = declared;
    const auto kernel = device().load({.code = "direct", .local_bytes = 40 << 10}, "add");
    for (const std::size_t dynamic : {0, 9 << 10, 160 << 10}) {
      queue->wait(queue->launch_grid(*kernel, bytes_of(arguments), {.local_bytes = dynamic}));
      EXPECT_EQ(mock.launches.back().shared_bytes + declared, (40 << 10) + dynamic);
    }
    EXPECT_THROW(queue->launch_grid(*kernel, bytes_of(arguments), {.local_bytes = 161 << 10}),
                 UsageError);
  }
}

TEST_F(Cuda, AGroupMayBeDeeperThanABlock) {
  std::uint32_t counted = 0;
  const auto kernel = load();
  const auto queue = device().make_queue();
  const AddArguments arguments{{.end{1, 1, 1}}, reinterpret_cast<std::uintptr_t>(&counted)};
  queue->wait(queue->launch_grid(*kernel, bytes_of(arguments), {.size{1, 2, 128}}));
  EXPECT_EQ(mock.launches.back().block, (Extents{1, 256, 1}));
}

TEST_F(Cuda, PassesOnTheLogOfCodeThatIsRefused) {
  EXPECT_TRUE(mentions(thrown<CompileError>([&] { load("nonsense"); }), "fatal: syntax error"));
}

TEST_F(Cuda, ALaunchThatFailsForItsVariablesSaysSo) {
  const auto kernel = load();
  const auto queue = device().make_queue();
  const AddArguments arguments{{.end{1, 1, 1}}, reinterpret_cast<std::uintptr_t>(&counted)};
  mock.frame_bytes = 511 << 10;
  EXPECT_TRUE(
      mentions(thrown<CompileError>([&] { queue->launch_loop(*kernel, bytes_of(arguments)); }),
               "variables, which take 511 KiB"));
}

TEST_F(Cuda, BorrowsNeitherHostMemoryNorAnotherGpus) {
  const auto buffer = device().allocate(100);
  const auto refusal = [&](std::uintptr_t address, std::size_t bytes) {
    return thrown<UsageError>([&] { device().borrow(reinterpret_cast<void*>(address), bytes); });
  };
  EXPECT_TRUE(mentions(refusal(buffer->address(), 101), "not all in device"));
  EXPECT_TRUE(
      mentions(refusal(reinterpret_cast<std::uintptr_t>(&counted), 4), "not all in device"));
  mock.pointer_ordinal = 1;
  EXPECT_TRUE(mentions(refusal(buffer->address(), 100), "another GPU"));
}

TEST_F(Cuda, AnAdoptedStreamLivesOnAndItsOwnWorkIsWaitedFor) {
  OpaqueStream& native = mock.streams.emplace_back();
  auto queue = device().adopt_queue(&native);
  native.pending.emplace_back([&] { ++counted; });
  queue->wait(queue->mark());
  native.pending.emplace_back([&] { ++counted; });
  EXPECT_FALSE(queue->idle());
  queue->finish();
  EXPECT_TRUE(queue->idle());
  EXPECT_EQ(counted, 2U);
  queue.reset();
  EXPECT_FALSE(native.destroyed);

  OpaqueStream foreign;
  EXPECT_THROW(device().adopt_queue(&foreign), UsageError);
}

TEST_F(Cuda, AQueueThatHasLetGoNeverNamesItsStreamAndCanTakeAnother) {
  const auto buffer = device().allocate(4);
  OpaqueStream& first = mock.streams.emplace_back();
  OpaqueStream& second = mock.streams.emplace_back();
  const auto queue = device().adopt_queue(&first);
  const Ticket ticket = queue->fill({buffer.get(), 0}, std::array{std::byte{1}}, 4);
  queue->let_go();
  bool callers_work_ran = false;
  first.pending.emplace_back([&] { callers_work_ran = true; });
  EXPECT_FALSE(queue->idle());
  queue->take_over(&second);
  queue->finish();
  EXPECT_TRUE(queue->done(ticket));
  EXPECT_EQ(first.finished, 1U);
  EXPECT_FALSE(callers_work_ran);
}

TEST_F(Cuda, TwoGpusAreConnectedOnce) {
  mock.devices = 2;
  const Discovery both = cuda::discover_through(mock.api);
  for (int copy = 0; copy < 2; ++copy) EXPECT_TRUE(both.devices[0]->connect_to(*both.devices[1]));
  EXPECT_EQ(mock.peers_enabled, 1);
}

TEST_F(Cuda, AFaultLosesTheDevice) {
  const auto kernel = load();
  const auto queue = device().make_queue();
  const Ticket ticket = count(*queue, *kernel);
  mock.failure = Status::illegal_address;
  EXPECT_THROW(queue->wait(ticket), DeviceLost);
  EXPECT_THROW(queue->done(ticket), DeviceLost);
  EXPECT_THROW(device().allocate(8), DeviceLost);
}

TEST_F(Cuda, WaitsEndQuietlyOnceTheDriverHasShutDown) {
  const auto buffer = device().allocate(8);
  const auto kernel = load();
  const auto queue = device().make_queue();
  const Ticket first = queue->mark();
  const Ticket second = count(*queue, *kernel);
  mock.failure = Status::deinitialized;
  EXPECT_TRUE(queue->done(first));
  queue->wait(second);
  EXPECT_EQ(queue->completed(), second);
}

TEST_F(Cuda, TheChildOfAForkGetsAnErrorAndNeverCallsTheLibrary) {
  auto buffer = device().allocate(8);
  auto kernel = load();
  auto queue = device().make_queue();
  const Ticket ticket = count(*queue, *kernel);
  EXPECT_TRUE(holds_in_child([&] {
    const bool refused = mentions(thrown<DeviceLost>([&] { queue->wait(ticket); }), "fork") &&
                         mentions(thrown<DeviceLost>([&] { count(*queue, *kernel); }), "fork");
    queue.reset();
    kernel.reset();
    buffer.reset();
    return refused && counted == 0 && mock.modules_alive == 1 && mock.allocations.size() == 1;
  }));
  queue->wait(ticket);
  EXPECT_EQ(counted, 1U);
}

} // namespace
} // namespace weft::detail::driver::cuda_like
