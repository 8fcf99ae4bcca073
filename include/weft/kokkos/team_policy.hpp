#pragma once

#include <weft/kokkos/team_member.hpp>

namespace weft::detail::kokkos {

/// What a `TeamPolicy` asks for, whatever its traits.
struct TeamRequest {
  Kokkos::Weft space;
  int league_size = 0;
  int team_size = 0;     ///< Below 1 for `AUTO`.
  int vector_length = 1; ///< Likewise.
  std::size_t team_scratch[2]{};
  std::size_t thread_scratch[2]{};
  int chunk_size = 1;

  const DeviceInfo& device() const { return space.stream().device().info(); }

  static std::size_t most_scratch(const DeviceInfo& device, int level) {
    if (level != 0) return device.max_allocation;
    // The team's own reductions need a value for each subgroup.
    const std::size_t reserved =
        largest_small_value * (device.max_group_size / device.subgroup_size);
    return device.local_memory_bytes - std::min(reserved, device.local_memory_bytes / 4);
  }

  /// A program cannot tell how many lanes a thread has, so it gets those that suit the device.
  int lanes() const {
    const DeviceInfo& info = device();
    if (!info.prefers_groups || vector_length <= 1) return 1;
    const int room = std::max(info.max_group_size / std::max(team_size, 1), 1);
    const auto wanted = static_cast<int>(
        std::bit_floor<unsigned>(std::min({vector_length, info.subgroup_size, room})));
    // Elsewhere, part of a subgroup cannot wait without the rest.
    if (info.kind == DeviceKind::gpu && info.allows_locks) return wanted;
    return wanted >= info.subgroup_size / 4 && room >= info.subgroup_size ? info.subgroup_size : 1;
  }

  /// `own_bytes` is what the functor asks of level 0 for a team of some size.
  template <class OwnBytes> int largest_team(int most, const OwnBytes& own_bytes) const {
    while (most > 1 && scratch(0, most) + own_bytes(most) > most_scratch(device(), 0)) --most;
    return std::max(most, 1);
  }

  std::size_t scratch(int level, int threads) const {
    return team_scratch[level] + threads * thread_scratch[level];
  }
};

} // namespace weft::detail::kokkos

namespace Kokkos::Impl {

template <class... Properties>
class TeamPolicyInternal<Weft, Properties...> : public PolicyTraits<Properties...> {
  template <class, class...> friend class TeamPolicyInternal;
  using Request = weft::detail::kokkos::TeamRequest;

  static int count_of(int given) { return given; }
  static int count_of(AUTO_t /*automatic*/) { return -1; }
  template <class T>
  static constexpr bool is_count = std::is_same_v<T, AUTO_t> || std::is_convertible_v<T, int>;

public:
  using execution_policy = TeamPolicyInternal;
  using traits = PolicyTraits<Properties...>;
  using execution_space = Weft;
  using member_type = WeftTeamMember;

  template <class Threads, class Lanes = int>
    requires(is_count<Threads> && is_count<Lanes>)
  TeamPolicyInternal(const Weft& space, int league_size, Threads threads, Lanes lanes = 1)
      : request_{space, league_size, count_of(threads), count_of(lanes)} {}
  template <class Threads, class Lanes = int>
    requires(is_count<Threads> && is_count<Lanes>)
  TeamPolicyInternal(int league_size, Threads threads, Lanes lanes = 1)
      : TeamPolicyInternal(Weft(), league_size, threads, lanes) {}
  template <class... Others>
  TeamPolicyInternal(const TeamPolicyInternal<Others...>& other) : request_(other.request_) {}
  /// The same on another instance.
  template <class Update>
    requires std::is_empty_v<Update>
  TeamPolicyInternal(Update /*tag*/, const TeamPolicyInternal& other, const Weft& space)
      : TeamPolicyInternal(other) {
    request_.space = space;
  }

  const Weft& space() const { return request_.space; }
  int league_size() const { return request_.league_size; }
  int team_size() const { return request_.team_size; }
  int chunk_size() const { return request_.chunk_size; }
  int impl_vector_length() const { return request_.vector_length; }
  bool impl_auto_team_size() const { return request_.team_size < 1; }
  bool impl_auto_vector_length() const { return request_.vector_length < 1; }
  const Request& impl_request() const { return request_; }

  std::size_t scratch_size(int level, int threads = -1) const {
    return request_.scratch(level, threads < 0 ? std::max(request_.team_size, 0) : threads);
  }
  std::size_t team_scratch_size(int level) const { return request_.team_scratch[level]; }
  std::size_t thread_scratch_size(int level) const { return request_.thread_scratch[level]; }

  /// Any may be asked for, and a thread gets no more than a subgroup.
  static int vector_length_max() { return 64; }
  static int scratch_size_max(int level) {
    return static_cast<int>(
        std::min<std::size_t>(Request::most_scratch(Weft().stream().device().info(), level),
                              std::numeric_limits<int>::max()));
  }

  /// A reducer may come before the pattern's tag.
  template <class Functor, class... Rest>
  int team_size_max(const Functor& functor, const Rest&... /*rest*/) const {
    return largest_team(functor, request_.device().max_group_size);
  }
  template <class Functor, class... Rest>
  int team_size_recommended(const Functor& functor, const Rest&... /*rest*/) const {
    if (!request_.device().prefers_groups) return 1;
    const weft::Index items = weft::automatic_group_size(space().stream().device());
    return std::bit_floor<unsigned>(largest_team(functor, static_cast<int>(items)));
  }

  void impl_set_team_size(int threads) { request_.team_size = threads; }
  void impl_set_vector_length(int lanes) { request_.vector_length = lanes; }
  TeamPolicyInternal& set_chunk_size(int size) {
    request_.chunk_size = size;
    return *this;
  }
  TeamPolicyInternal& set_scratch_size(int level, const PerTeamValue& bytes) {
    request_.team_scratch[level] = bytes.value;
    return *this;
  }
  TeamPolicyInternal& set_scratch_size(int level, const PerThreadValue& bytes) {
    request_.thread_scratch[level] = bytes.value;
    return *this;
  }
  TeamPolicyInternal& set_scratch_size(int level, const PerTeamValue& team,
                                       const PerThreadValue& thread) {
    return set_scratch_size(level, team).set_scratch_size(level, thread);
  }

private:
  template <class Functor> int largest_team(const Functor& functor, int items) const {
    Request free = request_;
    free.team_size = 1;
    return request_.largest_team(items / free.lanes(), [&](int threads) {
      return FunctorTeamShmemSize<Functor>::value(functor, threads);
    });
  }

  Request request_;
};

} // namespace Kokkos::Impl
