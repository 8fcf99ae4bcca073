#include "memory.hpp"
#include "trial.hpp"

#include <unistd.h>

#include <chrono>
#include <iostream>
#include <limits>
#include <sstream>

namespace differential {
namespace {

template <std::size_t... Word> constexpr auto no_cuts(std::index_sequence<Word...> /*words*/) {
  return std::array{weft::constant(u64{Word} * 0)...};
}

struct Options {
  int phases = std::numeric_limits<int>::max();
  int seconds = std::numeric_limits<int>::max(); ///< No case starts after these.
  int hang = 0;                                  ///< The seconds that end a case, with SIGALRM.
  std::vector<const Case*> cases;
};

void cut(const std::string& pieces) {
  std::istringstream list(pieces);
  for (std::string piece; std::getline(list, piece, ',');) {
    const int number = std::stoi(piece);
    weft::Constant<u64>& word = cuts.at(number / 64);
    word = weft::constant(*word | u64{1} << number % 64);
  }
}

Options parse(std::span<const Case> cases, const std::vector<std::string>& words) {
  Options options;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    const auto named = std::ranges::find(cases, word, &Case::name);
    if (named != cases.end())
      options.cases.push_back(&*named);
    else if (at + 1 == words.size() || !word.starts_with("--"))
      throw std::invalid_argument("this program has no case " + word);
    else if (word == "--cut")
      cut(words[++at]);
    else if (word == "--phases")
      options.phases = std::stoi(words[++at]);
    else if (word == "--seconds")
      options.seconds = std::stoi(words[++at]);
    else if (word == "--hang")
      options.hang = std::stoi(words[++at]);
    else
      throw std::invalid_argument("there is no option " + word);
  }
  if (options.cases.empty())
    for (const Case& each : cases) options.cases.push_back(&each);
  return options;
}

bool passes(const Case& tried, int phases) {
  std::cout << "start " << tried.name << '\n' << std::flush;
  Progress progress{phases};
  std::string verdict = "passed";
  try {
    (tried.kernel == nullptr   ? try_chains
     : tried.script != nullptr ? try_sequence
                               : try_kernel)(tried, progress);
  } catch (const std::exception& error) {
    verdict = dynamic_cast<const Disagreement*>(&error) != nullptr ? "wrong" : "threw";
    std::cout << error.what() << '\n' << progress.doing << '\n';
  }
  std::cout << "end " << verdict << ' ' << progress.phase << ' ' << progress.comparisons << '\n'
            << std::flush;
  return verdict == "passed";
}

} // namespace

constinit decltype(cuts) cuts =
    no_cuts(std::make_index_sequence<std::tuple_size_v<decltype(cuts)>>{});

int run_cases(std::span<const Case> cases, int argc, char** argv) try {
  const Options options = parse(cases, {argv + 1, argv + argc});
  const auto start = std::chrono::steady_clock::now();
  alarm(options.hang);
  weft::default_device(); // To lack one is no case's fault.
  for (const Case* tried : options.cases) {
    alarm(options.hang);
    // A failure may have spoilt the process.
    if (!passes(*tried, options.phases)) return 1;
    if (std::chrono::steady_clock::now() - start > std::chrono::seconds(options.seconds)) break;
  }
  alarm(options.hang); // The last case may have left no time for a driver's exit handlers.
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}

} // namespace differential
