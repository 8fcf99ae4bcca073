/// Random scripts of stages and of Weft's own loops, over arrays that come and go.
#pragma once

#include "dice.hpp"
#include "stage.hpp"

#include <functional>
#include <string>

namespace differential {

/// It is made by running its steps on the host. One that turns out to be illegal is left out.
class ChainScript {
public:
  static constexpr int slots = 7;
  static constexpr int streams = 3;
  static constexpr const char* failure_name = "planned failure";

  /// What one run on the device has.
  struct Run {
    std::span<const weft::Stream> streams;
    bool may_wait; ///< Otherwise it leaves out its reads and its other threads.
    std::array<weft::Array<u32, 2>, slots> arrays{};
  };

  ChainScript(std::span<const Stage> stages, u64 seed);

  /// Queues it all, from its first contents on.
  void queue(Run& run) const;
  /// Throws `Disagreement`.
  void compare(const Run& run) const;

  /// Whether a launch fails. The script then has no reads.
  bool fails() const { return fails_; }
  const std::string& text() const { return text_; }

private:
  /// A view of whatever array a slot has.
  struct Place {
    int slot = 0;
    Index offset = 0;
    weft::Shape<2> extents, strides;
  };

  Place whole(int slot) const;
  Place any_view(int slot);
  Place source();
  Place target();
  weft::Box<2> any_box();
  WatchedView watch(const Place& place);
  static weft::Array<u32, 2> array_at(const Run& run, const Place& place);
  void renew(int slot, weft::Shape<2> shape);
  void for_each_element(const Place& place, const std::function<void(Index, Index)>& visit);

  void add_step();
  void add(const std::string& what, std::initializer_list<Place> places,
           std::function<void(Run&, const weft::Stream&)> step);
  void add_stage();
  void add_fill();
  void add_copy();
  void add_transform();
  void add_sum();
  void add_row_sums();
  void add_release();
  void add_read();
  void add_failure();

  std::span<const Stage> stages_;
  Dice dice_;
  bool is_flat_;
  weft::Shape<2> shape_;
  weft::Box<2> usual_box_;
  Index stream_odds_; ///< Against a change of stream.
  bool may_fail_;
  bool fails_ = false;

  std::array<WatchedMemory, slots> memory_;
  std::array<weft::Array<u32, 2>, slots> first_contents_;
  Place written_;
  int stream_ = 0;
  Index item_ = 0;
  std::vector<std::function<void(Run&)>> steps_;
  std::string text_;
};

} // namespace differential
