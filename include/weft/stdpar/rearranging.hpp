/// The standard's algorithms that sort, partition, and keep some elements.
#pragma once

#include <weft/stdpar/searching.hpp>

namespace weft::detail::stdpar {

template <RandomAccess It, class Less = std::less<>>
void stable_sort(It first, It last, Less less = {}) {
  stdpar::offload<is_const_on<Less, It, It>>("sort", [&](const auto& where) {
    where.sort(first, stdpar::length_of(first, last), less);
    return true;
  });
}

template <RandomAccess It, class Less = std::less<>> void sort(It first, It last, Less less = {}) {
  stdpar::stable_sort(first, last, std::move(less));
}

/// An element's place among those that were counted, or else among the others.
struct Rank {
  bool is_counted;
  Index place;
};

template <class Counts> Rank rank_in(const Counts& counts, Index i) {
  const Index before = i > 0 ? counts.running[i - 1] : 0;
  const bool is_counted = counts.running[i] != before;
  return {is_counted, is_counted ? before : i - before};
}

template <class It, class Holds> auto holding_at(It first, Holds& holds) {
  return [first, &holds](Index i) { return static_cast<bool>(holds(*stdpar::at(first, i))); };
}

template <class It, class Match> auto starting_run_at(It first, Match& match) {
  return [first, &match](Index i) {
    return i == 0 || !match(*stdpar::at(first, i - 1), *stdpar::at(first, i));
  };
}

/// Gives `plan(where, counts)`. The standard asks a predicate once, so if the device has done that
/// and cannot go on, the host takes over its answers.
template <bool IsConst, class Holds, class Plan>
auto offload_counted(const char* algorithm, Index count, const Holds& holds, const Plan& plan) {
  std::optional<OnDevice::Counts> known;
  return stdpar::offload<IsConst>(algorithm, [&]<class Where>(const Where& where) {
    if constexpr (std::same_as<Where, OnDevice>) {
      return plan(where, known.emplace(where.count_up(count, holds)));
    } else {
      if (!known) return plan(where, where.count_up(count, holds));
      const auto running = std::make_shared<std::vector<Index>>(known->running.to_host());
      return plan(where, OnHost::Counts{{running, running->data()}, known->total});
    }
  });
}

template <bool IsConst, class It, class Out, class Keeps>
Out copy_kept(const char* algorithm, It first, It last, Out out, const Keeps& keeps) {
  const Index count = stdpar::length_of(first, last);
  return stdpar::offload_counted<IsConst>(
      algorithm, count, keeps, [&](const auto& where, const auto& counts) {
        where.loop(counts.total > 0 ? count : 0, [first, out, counts](Index i) {
          if (const Rank rank = stdpar::rank_in(counts, i); rank.is_counted)
            *stdpar::at(out, rank.place) = *stdpar::at(first, i);
        });
        return stdpar::at(out, counts.total);
      });
}

/// The others follow them, or are dropped.
template <bool KeepsOthers, bool IsConst, class It, class Keeps>
It move_kept_forward(const char* algorithm, It first, It last, const Keeps& keeps) {
  const Index count = stdpar::length_of(first, last);
  return stdpar::offload_counted<IsConst>(algorithm, count, keeps,
                                          [&](const auto& where, const auto& counts) {
                                            where.permute(first, count, [counts](Index i) {
                                              const Rank rank = stdpar::rank_in(counts, i);
                                              if (rank.is_counted) return rank.place;
                                              return KeepsOthers ? counts.total + rank.place : -1;
                                            });
                                            return stdpar::at(first, counts.total);
                                          });
}

template <RandomAccess It, RandomAccess Out, class Holds>
Out copy_if(It first, It last, Out out, Holds holds) {
  return stdpar::copy_kept<is_const_on<Holds, It>>("copy_if", first, last, out,
                                                   stdpar::holding_at(first, holds));
}

template <RandomAccess It, RandomAccess Out, class Holds>
Out remove_copy_if(It first, It last, Out out, Holds holds) {
  return stdpar::copy_if(first, last, out, stdpar::negation_of(holds));
}

template <RandomAccess It, RandomAccess Out, class T>
Out remove_copy(It first, It last, Out out, const T& value) {
  return stdpar::remove_copy_if(first, last, out, stdpar::equal_to(value));
}

template <RandomAccess It, RandomAccess Out, class Match = std::equal_to<>>
Out unique_copy(It first, It last, Out out, Match match = {}) {
  return stdpar::copy_kept<is_const_on<Match, It, It>>("unique_copy", first, last, out,
                                                       stdpar::starting_run_at(first, match));
}

template <RandomAccess It, class Holds> It remove_if(It first, It last, Holds holds) {
  auto stays = stdpar::negation_of(holds);
  return stdpar::move_kept_forward<false, is_const_on<Holds, It>>("remove", first, last,
                                                                  stdpar::holding_at(first, stays));
}

template <RandomAccess It, class T> It remove(It first, It last, const T& value) {
  return stdpar::remove_if(first, last, stdpar::equal_to(value));
}

template <RandomAccess It, class Match = std::equal_to<>>
It unique(It first, It last, Match match = {}) {
  return stdpar::move_kept_forward<false, is_const_on<Match, It, It>>(
      "unique", first, last, stdpar::starting_run_at(first, match));
}

template <RandomAccess It, class Holds> It stable_partition(It first, It last, Holds holds) {
  return stdpar::move_kept_forward<true, is_const_on<Holds, It>>("partition", first, last,
                                                                 stdpar::holding_at(first, holds));
}

template <RandomAccess It, class Holds> It partition(It first, It last, Holds holds) {
  return stdpar::stable_partition(first, last, std::move(holds));
}

template <RandomAccess It, RandomAccess Yes, RandomAccess No, class Holds>
std::pair<Yes, No> partition_copy(It first, It last, Yes yes, No no, Holds holds) {
  const Index count = stdpar::length_of(first, last);
  return stdpar::offload_counted<is_const_on<Holds, It>>(
      "partition_copy", count, stdpar::holding_at(first, holds),
      [&](const auto& where, const auto& counts) {
        where.loop(count, [first, yes, no, counts](Index i) {
          if (const Rank rank = stdpar::rank_in(counts, i); rank.is_counted)
            *stdpar::at(yes, rank.place) = *stdpar::at(first, i);
          else
            *stdpar::at(no, rank.place) = *stdpar::at(first, i);
        });
        return std::pair(stdpar::at(yes, counts.total), stdpar::at(no, count - counts.total));
      });
}

} // namespace weft::detail::stdpar
