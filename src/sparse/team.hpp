/// What the solvers need of other ranks. libweft-mpi provides it, so this library needs no MPI.
#pragma once

#include <weft/array.hpp>
#include <weft/error.hpp>

#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace weft::sparse::detail {

/// The elements that go to a rank in an exchange, and that come from it.
struct Neighbour {
  int rank;
  Index sent;
  Index received;
};

/// All but `fail` and the queries are called by every rank, in the same order.
class Team {
public:
  using Bytes = std::vector<std::byte>;
  /// Lets later work on the stream see what was started.
  using Finish = std::function<void()>;

  virtual ~Team() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// Whether its sums are already complete.
  virtual bool is_alone() const = 0;
  /// Whether threads other than the caller's may use it.
  virtual bool works_in_background() const = 0;

  /// The same ranks, with an order of calls of their own, for work on `device`. Its `Finish`es may
  /// wait on the host.
  virtual std::shared_ptr<Team> split(Device device) = 0;
  /// A split team may take a faster way while the result lives. All its work ends before that does.
  virtual std::shared_ptr<void> begin_solve() = 0;
  /// Sends a message to each rank, and waits for one from each.
  virtual std::vector<Bytes> all_to_all(const std::vector<Bytes>& messages) = 0;
  /// Waits, and throws a `UsageError` on every rank if any has an objection.
  virtual void agree(const std::string& objection) = 0;
  /// Makes the other ranks throw rather than wait.
  virtual void fail(const std::string& why) noexcept = 0;

  /// In place, in a contiguous array. It `overlaps` if work is queued before its `Finish`.
  virtual Finish start_sum(const Stream& stream, const Array<float>& values, bool overlaps) = 0;
  virtual Finish start_sum(const Stream& stream, const Array<double>& values, bool overlaps) = 0;
  /// The arrays have a row for each element, in the neighbours' order. With an empty handle for
  /// `sent`, this rank refuses, and its neighbours throw.
  virtual Finish start_exchange(const Stream& stream, std::span<const Neighbour> neighbours,
                                const Array<const std::byte, 2>& sent,
                                const Array<std::byte, 2>& received) = 0;
};

template <class T> using Lists = std::vector<std::vector<T>>;

/// Sends a list to each rank, and returns one from each. With no team there is one rank.
template <class T> Lists<T> all_to_all(Team* team, Lists<T> lists) {
  if (team == nullptr) return lists;
  std::vector<Team::Bytes> messages;
  for (const std::vector<T>& list : lists) {
    const auto bytes = std::as_bytes(std::span(list));
    messages.emplace_back(bytes.begin(), bytes.end());
  }
  messages = team->all_to_all(messages);
  for (std::size_t rank = 0; rank < lists.size(); ++rank) {
    lists[rank].resize(messages[rank].size() / sizeof(T));
    if (!lists[rank].empty())
      std::memcpy(lists[rank].data(), messages[rank].data(), messages[rank].size());
  }
  return lists;
}

/// Every rank's list, end to end.
template <class T> std::vector<T> all_gather(Team* team, const std::vector<T>& mine) {
  std::vector<T> all;
  for (const std::vector<T>& list : all_to_all(team, Lists<T>(team ? team->size() : 1, mine)))
    all.insert(all.end(), list.begin(), list.end());
  return all;
}

/// The message of the `UsageError` that `check` throws, if it does.
template <class Check> std::string objection_of(const Check& check) {
  try {
    check();
    return "";
  } catch (const UsageError& error) {
    return error.what();
  }
}

/// Runs `check`, and throws on every rank if it does on any.
template <class Check> void check_together(Team* team, const Check& check) {
  if (team == nullptr) return check();
  team->agree(objection_of(check));
}

/// The same, for a step that the ranks can do without, so that any exception is only an objection.
template <class Step> void try_together(Team* team, const Step& step) {
  check_together(team, [&] {
    try {
      step();
    } catch (const std::exception& error) {
      throw UsageError(error.what());
    }
  });
}

/// Runs `work`, which the other ranks may be waiting on, and tells them if it throws.
template <class Work> auto fail_together(Team* team, const Work& work) {
  try {
    return work();
  } catch (const std::exception& error) {
    if (team != nullptr) team->fail(error.what());
    throw;
  } catch (...) {
    if (team != nullptr) team->fail("an exception that is not a std::exception");
    throw;
  }
}

} // namespace weft::sparse::detail
