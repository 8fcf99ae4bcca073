/// The standard's algorithms that treat each element alone.
#pragma once

#include <weft/stdpar/offload.hpp>

namespace weft::detail::stdpar {

template <RandomAccess It, class Size, class F> It for_each_n(It first, Size count, F f) {
  stdpar::offload_loop<is_const_on<F, It>>("for_each", static_cast<Index>(count),
                                           [first, &f](Index i) { f(*stdpar::at(first, i)); });
  return stdpar::at(first, greater(static_cast<Index>(count), 0));
}

template <RandomAccess It, class F> void for_each(It first, It last, F f) {
  stdpar::for_each_n(first, stdpar::length_of(first, last), std::move(f));
}

template <RandomAccess It, RandomAccess Out, class F>
Out transform(It first, It last, Out out, F f) {
  const Index count = stdpar::length_of(first, last);
  stdpar::offload_loop<is_const_on<F, It>>("transform", count, [first, out, &f](Index i) {
    *stdpar::at(out, i) = f(*stdpar::at(first, i));
  });
  return stdpar::at(out, count);
}

template <RandomAccess It, RandomAccess Other, RandomAccess Out, class F>
Out transform(It first, It last, Other other, Out out, F f) {
  const Index count = stdpar::length_of(first, last);
  stdpar::offload_loop<is_const_on<F, It, Other>>(
      "transform", count, [first, other, out, &f](Index i) {
        *stdpar::at(out, i) = f(*stdpar::at(first, i), *stdpar::at(other, i));
      });
  return stdpar::at(out, count);
}

template <RandomAccess It, class Size, class F> It generate_n(It first, Size count, F f) {
  stdpar::offload_loop<is_const_on<F>>("generate", static_cast<Index>(count),
                                       [first, &f](Index i) { *stdpar::at(first, i) = f(); });
  return stdpar::at(first, greater(static_cast<Index>(count), 0));
}

template <RandomAccess It, class F> void generate(It first, It last, F f) {
  stdpar::generate_n(first, stdpar::length_of(first, last), std::move(f));
}

template <RandomAccess It, class Size, class T> It fill_n(It first, Size count, const T& value) {
  stdpar::offload_loop("fill", static_cast<Index>(count),
                       [first, &value](Index i) { *stdpar::at(first, i) = value; });
  return stdpar::at(first, greater(static_cast<Index>(count), 0));
}

template <RandomAccess It, class T> void fill(It first, It last, const T& value) {
  stdpar::fill_n(first, stdpar::length_of(first, last), value);
}

template <RandomAccess It, class Size, RandomAccess Out> Out copy_n(It first, Size count, Out out) {
  stdpar::offload_loop("copy", static_cast<Index>(count),
                       [first, out](Index i) { *stdpar::at(out, i) = *stdpar::at(first, i); });
  return stdpar::at(out, greater(static_cast<Index>(count), 0));
}

template <RandomAccess It, RandomAccess Out> Out copy(It first, It last, Out out) {
  return stdpar::copy_n(first, stdpar::length_of(first, last), out);
}

template <RandomAccess It, RandomAccess Out> Out move(It first, It last, Out out) {
  const Index count = stdpar::length_of(first, last);
  stdpar::offload_loop("move", count, [first, out](Index i) {
    *stdpar::at(out, i) = std::move(*stdpar::at(first, i));
  });
  return stdpar::at(out, count);
}

template <RandomAccess It, RandomAccess Other> Other swap_ranges(It first, It last, Other other) {
  const Index count = stdpar::length_of(first, last);
  stdpar::offload_loop("swap_ranges", count, [first, other](Index i) {
    std::iter_swap(stdpar::at(first, i), stdpar::at(other, i));
  });
  return stdpar::at(other, count);
}

template <RandomAccess It> void reverse(It first, It last) {
  const Index count = stdpar::length_of(first, last);
  stdpar::offload_loop("reverse", count / 2, [first, count](Index i) {
    std::iter_swap(stdpar::at(first, i), stdpar::at(first, count - 1 - i));
  });
}

template <RandomAccess It, RandomAccess Out> Out reverse_copy(It first, It last, Out out) {
  const Index count = stdpar::length_of(first, last);
  stdpar::offload_loop("reverse_copy", count, [first, out, count](Index i) {
    *stdpar::at(out, i) = *stdpar::at(first, count - 1 - i);
  });
  return stdpar::at(out, count);
}

template <class T> auto equal_to(const T& value) {
  return [&value](const auto& element) { return element == value; };
}

template <RandomAccess It, class Holds, class T>
void replace_if(It first, It last, Holds holds, const T& value) {
  stdpar::offload_loop<is_const_on<Holds, It>>("replace", stdpar::length_of(first, last),
                                               [first, &holds, &value](Index i) {
                                                 if (holds(*stdpar::at(first, i)))
                                                   *stdpar::at(first, i) = value;
                                               });
}

template <RandomAccess It, class T> void replace(It first, It last, const T& old, const T& value) {
  stdpar::replace_if(first, last, stdpar::equal_to(old), value);
}

template <RandomAccess It, RandomAccess Out, class Holds, class T>
Out replace_copy_if(It first, It last, Out out, Holds holds, const T& value) {
  const Index count = stdpar::length_of(first, last);
  stdpar::offload_loop<is_const_on<Holds, It>>("replace_copy", count,
                                               [first, out, &holds, &value](Index i) {
                                                 if (holds(*stdpar::at(first, i)))
                                                   *stdpar::at(out, i) = value;
                                                 else
                                                   *stdpar::at(out, i) = *stdpar::at(first, i);
                                               });
  return stdpar::at(out, count);
}

template <RandomAccess It, RandomAccess Out, class T>
Out replace_copy(It first, It last, Out out, const T& old, const T& value) {
  return stdpar::replace_copy_if(first, last, out, stdpar::equal_to(old), value);
}

template <RandomAccess It, RandomAccess Out, class Op = std::minus<>>
Out adjacent_difference(It first, It last, Out out, Op op = {}) {
  const Index count = stdpar::length_of(first, last);
  stdpar::offload_loop<is_const_on<Op, It, It>>(
      "adjacent_difference", count, [first, out, &op](Index i) {
        if (i == 0)
          *stdpar::at(out, i) = *stdpar::at(first, i);
        else
          *stdpar::at(out, i) = op(*stdpar::at(first, i), *stdpar::at(first, i - 1));
      });
  return stdpar::at(out, count);
}

} // namespace weft::detail::stdpar
