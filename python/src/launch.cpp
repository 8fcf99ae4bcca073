#include "launch.hpp"

#include "graphs.hpp"
#include "imports.hpp"
#include "kernel.hpp"
#include "streams.hpp"
#include "support/concat.hpp"
#include "waiting.hpp"

#include <weft/error.hpp>

#include <nanobind/stl/string.h>

#include <algorithm>
#include <chrono>

namespace weft::detail::python {
namespace {

using namespace nb::literals;
using Indices = std::array<Index, max_rank>;

[[noreturn]] void refuse_type(const char* name, const char* wanted, nb::handle given) {
  throw nb::type_error(concat("weft: `", name, "` must be ", wanted, ", but it is of type ",
                              nb::inst_name(given).c_str(), ".")
                           .c_str());
}

Index index_from(const char* name, const char* wanted, nb::handle value) {
  if (PyIndex_Check(value.ptr()) == 0) refuse_type(name, wanted, value);
  const Index index = PyNumber_AsSsize_t(value.ptr(), PyExc_OverflowError);
  if (index != -1 || PyErr_Occurred() == nullptr) return index;
  if (PyErr_ExceptionMatches(PyExc_OverflowError) == 0) throw nb::python_error();
  PyErr_Clear();
  throw UsageError(concat("weft: `", name, "` holds an integer of more than 64 bits."));
}

std::uint8_t size_class_of(const Indices& indices, int rank) {
  std::uint8_t bits = size_class(0);
  for (const Index each : std::span(indices).first(rank)) bits = std::max(bits, size_class(each));
  return bits;
}

/// Calls `take(dim, member)` for each member of a tuple or a list, or for anything else itself.
template <class Take> int each_dimension(const char* name, nb::handle value, int most, Take take) {
  if (PyTuple_Check(value.ptr()) == 0 && PyList_Check(value.ptr()) == 0) {
    take(0, value);
    return 1;
  }
  const nb::tuple members(value);
  if (members.size() > static_cast<std::size_t>(most))
    throw UsageError(concat("weft: `", name, "` has ", members.size(),
                            " dimensions, but it can have at most ", most, "."));
  int dim = 0;
  for (const nb::handle member : members) take(dim++, member);
  return dim;
}

#ifdef Py_LIMITED_API
/// The stable ABI does not show where a tuple keeps them.
std::vector<PyObject*> items_of(const nb::args& given) {
  std::vector<PyObject*> items;
  items.reserve(given.size());
  for (const nb::handle item : given) items.push_back(item.ptr());
  return items;
}
#else
std::span<PyObject* const> items_of(const nb::args& given) {
  return {PySequence_Fast_ITEMS(given.ptr()), given.size()};
}
#endif

/// `[stream,] indices or grid, kernel, arguments...`, on its way to a stream.
class Launch {
public:
  Launch(const char* usage, const nb::args& given, nb::handle stream, nb::handle name)
      : given_(items_of(given)), values_(given_) {
    if (stream.is_none() && !values_.empty() && nb::isinstance<Stream>(values_[0])) stream = take();
    if (values_.size() < 2) throw nb::type_error(concat("weft: call it as ", usage, ".").c_str());
    extent_ = take();
    kernel_ = take();
    if (!nb::isinstance<Kernel>(kernel_) || !nb::inst_ready(kernel_))
      refuse_type("kernel", "a function marked with @weft.kernel", kernel_);
    if (!stream.is_none() && !nb::isinstance<Stream>(stream))
      refuse_type("stream", "a weft.Stream", stream);
    if (!stream.is_none()) stream_ = nb::cast<Stream>(stream);
    if (!name.is_none() && !nb::try_cast(name, name_)) refuse_type("name", "a str", name);
  }

  nb::handle extent() const { return extent_; }
  Arguments& arguments() { return arguments_; }

  void take_arguments(const Position& position) {
    position_ = position;
    arguments_.add_to_key(position.floors ? position.rank : -position.rank);
    arguments_.add_to_key(position.bits);
    if (position.floors)
      for (const int floor : std::span(*position.floors).first(position.rank))
        arguments_.add_to_key(floor);
    try {
      for (PyObject* value : values_) arguments_.add(value, stream_ ? &*stream_ : nullptr);
    } catch (const UsageError& error) {
      throw UsageError(about_next_leaf(error.what()));
    } catch (const nb::builtin_exception& error) {
      throw nb::builtin_exception(error.type(), about_next_leaf(error.what()).c_str());
    } catch (nb::python_error& error) {
      if (!error.matches(PyExc_Exception)) throw;
      const std::string text = about_next_leaf(nb::str(error.value()).c_str());
      nb::raise_from(error, PyExc_TypeError, "%s", text.c_str());
    }
    choose_stream();
  }

  template <class Queue> void run(double items, const Queue& queue) {
    const std::shared_ptr<Code> code = code_for(kernel_, position_, arguments_, values_);
    const KernelCall call{&code->site, arguments_.closure().data(), name_};
    const Stream& stream = *stream_;
    const bool waits = must_wait();
    // To wait on this thread is quicker, but takes no signal.
    const bool is_brief = waits && code->seconds_per_item >= 0 &&
                          code->seconds_per_item * items < 0.02 && stream.idle();
    const auto start = waits ? Clock::now() : Clock::time_point{};
    {
      const Unlocked unlocked;
      queue(stream, call);
      if (is_brief) stream.synchronize();
    }
    if (waits && !is_brief) synchronize(stream);
    if (waits && items > 0)
      code->seconds_per_item = std::chrono::duration<double>(Clock::now() - start).count() / items;
    return_finished_loans();
  }

private:
  using Clock = std::chrono::steady_clock;

  nb::handle take() {
    PyObject* first = values_.front();
    values_ = values_.subspan(1);
    return first;
  }

  std::string name_of(std::size_t leaf) const {
    return name_of_leaf(kernel_, position_, values_, leaf);
  }
  std::string title() const { return nb::inst_ptr<Kernel>(kernel_)->title(); }

  std::string about_next_leaf(std::string_view why) const {
    if (why.starts_with("weft: ")) why.remove_prefix(6);
    return concat("weft: ", title(), " cannot take ", name_of(arguments_.leaves().size()), ": ",
                  why);
  }

  void choose_stream() {
    const std::vector<Leaf>& leaves = arguments_.leaves();
    std::optional<std::size_t> anchor;
    for (std::size_t number = 0; number < leaves.size(); ++number) {
      if (leaves[number].array == nullptr) continue;
      const Device device = leaves[number].array->view.device();
      if (!stream_) {
        stream_ = current_stream(device);
        anchor = number;
      } else if (device != stream_->device()) {
        throw UsageError(
            concat("weft: ", title(), " cannot be launched: ", name_of(number), " is on ",
                   device.id(), ", but ", anchor ? name_of(*anchor) : "the stream", " is on ",
                   stream_->device().id(), ". Move one with weft.asarray(array, device=...)."));
      }
    }
    if (!stream_) stream_ = current_stream(current_device());
  }

  /// Whether another library could touch an array next, without waiting for this stream.
  bool must_wait() const {
    return std::ranges::any_of(arguments_.leaves(), [&](const Leaf& leaf) {
      return leaf.array != nullptr &&
             (note_queued(*leaf.array) || (leaf.foreign && !works_on(leaf.foreign, *stream_)));
    });
  }

  decltype(items_of(std::declval<nb::args>())) given_;
  std::span<PyObject* const> values_;
  nb::handle extent_;
  nb::handle kernel_;
  std::string name_;
  std::optional<Stream> stream_;
  Position position_;
  Arguments arguments_;
};

void for_each(const nb::args& given, nb::handle stream, nb::handle group_size, nb::handle name) {
  // Each lower bound up to this one is compiled for, since stencils reach so far back.
  constexpr Index highest_floor = 8;
  constexpr const char* wanted = "a count, a range, or a tuple of them";
  Launch launch("for_each(indices, kernel, *arguments)", given, stream, name);
  Indices begin{};
  Indices end{1};
  Position position{.floors = std::array<int, max_rank>{}};
  position.rank =
      each_dimension("indices", launch.extent(), max_rank, [&](int dim, nb::handle each) {
        if (PyRange_Check(each.ptr()) == 0) {
          end.at(dim) = index_from("indices", wanted, each);
          return;
        }
        if (!nb::object(each.attr("step")).equal(nb::int_(1)))
          throw UsageError(
              "weft: `indices` holds a range whose step is not 1. Scale the index instead.");
        begin.at(dim) = index_from("indices", wanted, each.attr("start"));
        end.at(dim) = index_from("indices", wanted, each.attr("stop"));
        position.floors->at(dim) =
            static_cast<int>(std::clamp<Index>(begin.at(dim), -1, highest_floor));
      });
  const Index threads = group_size.is_none() ? 0 : index_from("group_size", "an int", group_size);
  const int rank = std::max(position.rank, 1);
  const Index count = count_indices("for_each", rank, begin.data(), end.data());
  position.bits = std::max(size_class_of(begin, rank), size_class_of(end, rank));
  launch.take_arguments(position);

  // Devices have three dimensions, so the leading ones share the first.
  const int first = std::max(rank - 3, 0);
  if (first > 0) {
    Index folded = count == 0 ? 0 : 1;
    for (int dim = 0; dim <= first; ++dim) {
      const Index extent = count == 0 ? 0 : end.at(dim) - begin.at(dim);
      launch.arguments().add_word(begin.at(dim));
      launch.arguments().add_word(extent);
      folded *= extent;
    }
    begin.at(first) = 0;
    end.at(first) = folded;
  }
  launch.run(static_cast<double>(count), [&](const Stream& on, const KernelCall& call) {
    run_loop(&on, call, rank - first, &begin.at(first), &end.at(first), threads);
  });
}

void launch_grid(const nb::args& given, nb::handle stream, nb::handle name) {
  Launch launch("launch(grid, kernel, *arguments)", given, stream, name);
  const nb::handle grid = launch.extent();
  if (PyTuple_Check(grid.ptr()) == 0 || nb::len(grid) != 3 || !nb::hasattr(grid, "local_bytes"))
    refuse_type("grid", "a weft.Grid", grid);
  double items = 1;
  const auto read = [&](const char* member, int place, Indices& extents) {
    return each_dimension(member, grid[place], 3, [&](int dim, nb::handle each) {
      extents.at(dim) = index_from(member, "an int or a tuple of them", each);
      items *= static_cast<double>(extents.at(dim));
    });
  };
  Indices groups{};
  Indices group_size{};
  const int rank = read("groups", 0, groups);
  if (rank != read("group_size", 1, group_size) || rank == 0)
    throw UsageError("weft: a grid's `groups` and `group_size` need the same number of dimensions, "
                     "from 1 to 3.");
  const Index local_bytes = index_from("local_bytes", "an int", grid[2]);
  if (local_bytes < 0) throw UsageError("weft: a grid's `local_bytes` cannot be negative.");
  launch.take_arguments({.rank = rank, .bits = size_class_of(groups, rank)});
  launch.arguments().add_word(local_bytes);
  launch.run(items, [&](const Stream& on, const KernelCall& call) {
    run_grid(&on, call, rank, groups.data(), group_size.data(),
             static_cast<std::size_t>(local_bytes), 0);
  });
}

} // namespace

void bind_launches(nb::module_& module) {
  module.def(
      "for_each", for_each, "arguments"_a, "stream"_a = nb::none(), "group_size"_a = nb::none(),
      "name"_a = nb::none(),
      nb::sig("def for_each(indices, kernel, /, *arguments, stream=None, group_size=None, "
              "name=None) -> None"),
      "Queues `kernel(*index, *arguments)` for each index, in any order or at once.\n\n"
      "`indices` is a count, a range, or a tuple with one for each dimension. The kernel runs\n"
      "on the device that holds its arrays. `name` is for profiles and messages.");
  module.def("launch", launch_grid, "arguments"_a, "stream"_a = nb::none(), "name"_a = nb::none(),
             nb::sig("def launch(grid, kernel, /, *arguments, stream=None, name=None) -> None"),
             "Queues `kernel(item, *arguments)` for each item of a `Grid` of groups.");
}

} // namespace weft::detail::python
