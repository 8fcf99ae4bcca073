/// The emulator as the GPU of the mock HIP library.
#include "dispatch.hpp"
#include "support/setting.hpp"
#include "syntax.hpp"

#include <atomic>
#include <cstdio>

namespace weft::mock {

namespace {

using namespace emulator;

constexpr u64 max_local_bytes = 64 << 10;
constexpr std::size_t memory_bytes = std::size_t{1} << 30;

void report(const std::string& message) {
  std::fprintf(stderr, "weft emulator: %s\n", message.c_str());
}

u64 read_seed() try {
  const std::string seed(detail::setting("WEFT_EMULATOR_SEED"));
  return seed.empty() ? 1 : parse_integer(seed);
} catch (const Unsupported& error) {
  throw Unsupported(std::string("WEFT_EMULATOR_SEED: ") + error.what());
}

class EmulatedModule final : public Module {
public:
  EmulatedModule(const void* code, Architecture architecture)
      : object_(code, architecture), program_(object_), seed_(read_seed()) {}

  bool has_kernel(std::string_view name) const override { return name == object_.kernel_name(); }

  Usage usage() const override {
    return {static_cast<int>(object_.max_threads()),
            static_cast<int>(object_.descriptor().group_segment_fixed_size),
            static_cast<int>(object_.descriptor().private_segment_fixed_size),
            static_cast<int>(object_.vector_registers())};
  }

  Outcome run(const Launch& launch) const override {
    if (const char* fault = fault_in(launch)) {
      report("a launch of " + object_.kernel_name() + " has " + fault);
      return Outcome::invalid;
    }
    try {
      dispatch(object_, program_, launch, Dice(seed_).bits() + launches_++);
      return Outcome::done;
    } catch (const BadAddress& error) {
      report(error.what());
      return Outcome::bad_address;
    } catch (const std::exception& error) {
      report(error.what());
      return Outcome::failed;
    }
  }

private:
  const char* fault_in(const Launch& launch) const {
    for (int axis = 0; axis < 3; ++axis)
      if (launch.groups[axis] == 0 || launch.threads[axis] == 0) return "an extent of 0";
    if (u64{launch.threads[0]} * launch.threads[1] * launch.threads[2] > object_.max_threads())
      return "larger groups than its code allows";
    if (u64{launch.local_bytes} + object_.descriptor().group_segment_fixed_size > max_local_bytes)
      return "too much local memory";
    if (launch.arguments.size() < object_.argument_bytes()) return "too few arguments";
    return nullptr;
  }

  CodeObject object_;
  Program program_;
  u64 seed_;
  mutable std::atomic<u64> launches_ = 0;
};

} // namespace

std::span<const Gpu> gpus() {
  static constexpr std::array known{
      Gpu{"Emulated gfx942", "gfx942:sramecc+:xnack-", wave_size, compute_units, memory_bytes},
      Gpu{"Emulated gfx90a", "gfx90a:sramecc+:xnack-", wave_size, compute_units, memory_bytes}};
  static const std::span<const Gpu> chosen = [] {
    const std::string name(detail::setting("WEFT_EMULATOR_GPU"));
    if (name.empty()) return std::span(known.data(), 1);
    for (const Gpu& gpu : known)
      if (std::string_view(gpu.architecture).starts_with(name + ":")) return std::span(&gpu, 1);
    report("WEFT_EMULATOR_GPU is \"" + name + "\", and must be gfx942 or gfx90a");
    return std::span<const Gpu>();
  }();
  return chosen;
}

std::unique_ptr<Module> load(const Gpu& gpu, const void* code) try {
  const bool is_gfx90a = std::string_view(gpu.architecture).starts_with("gfx90a");
  return std::make_unique<EmulatedModule>(code,
                                          is_gfx90a ? Architecture::gfx90a : Architecture::gfx942);
} catch (const std::exception& error) {
  report(std::string("cannot load a code object: ") + error.what());
  return nullptr;
}

} // namespace weft::mock
