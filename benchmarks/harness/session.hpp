#pragma once

#include "peer.hpp"
#include "report.hpp"

#include <weft/array.hpp>

#include <algorithm>
#include <exception>
#include <optional>
#include <string>
#include <vector>

namespace weft::detail::bench {

/// A problem size, and the last part of the names of the cases that use it.
struct Size {
  std::string name;
  Index elements;
};

struct Settings {
  std::vector<std::string> filters; ///< A case runs if its name holds any of them.
  std::vector<Size> sizes;
  int repetitions;
  double sample_seconds;
  bool quick;

  /// Two sizes at which launches matter, and the large one.
  std::vector<Size> algorithm_sizes() const {
    if (quick) return {{"2^16", Index{1} << 16}};
    return {{"2^16", Index{1} << 16}, {"2^20", Index{1} << 20}, sizes.back()};
  }
};

/// What every case is given.
struct Session {
  Settings settings;
  Device device;
  std::vector<Peer> peers; ///< The builds of this device's peer, if it has one.
  Report* report;

  bool on_cpu() const { return device.info().kind == DeviceKind::cpu; }
  bool on_cuda() const { return device.info().backend == "cuda"; }
  bool on_gpu() const { return device.info().kind == DeviceKind::gpu; }
  /// One of three sizes.
  Index choose(Index quick, Index cpu, Index gpu) const {
    return settings.quick ? quick : on_gpu() ? gpu : cpu;
  }

  /// Calls `measure` unless `name` is filtered out. If it throws, that case fails and others go on.
  template <class Measure> void run_case(const std::string& name, const Measure& measure) const {
    const auto selects = [&](const std::string& text) { return name.find(text) != name.npos; };
    if (!settings.filters.empty() && std::ranges::none_of(settings.filters, selects)) return;
    try {
      measure(name);
    } catch (const std::exception& error) {
      report->add({.name = name, .failure = error.what()});
    }
  }

  /// Memory for Weft and the peer to share, so that neither has better pages or alignment.
  template <class T, int N> Array<T, N> shared_array(const Shape<N>& shape) const {
    auto array = Array<T, N>::uninitialized(shape, device);
    device.synchronize();
    if (!peers.empty())
      peers.front().touch(array.data(), sizeof(T) * static_cast<std::size_t>(array.size()));
    return array;
  }
};

/// A session whose peers are a family's own modules, which the first case that runs loads.
class FamilyPeer {
public:
  FamilyPeer(const Session& session, std::string family)
      : session_(session), family_(std::move(family)) {}

  const Session& session();

private:
  Session session_;
  std::string family_; ///< Empty once it has been tried.
};

} // namespace weft::detail::bench
