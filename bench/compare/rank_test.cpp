#include "bench/compare/rank_test.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace twinbench::bench {
namespace {

/// The chance that the first sample wins no more than `wins` of the pairings. The largest value of
/// all belongs to one sample or the other, which leaves the same question for one value less.
double exact_tail(std::size_t first, std::size_t second, std::size_t wins) {
  std::vector<std::vector<double>> tails(second + 1, std::vector<double>(wins + 1, 1));
  for (std::size_t ours = 1; ours <= first; ++ours) {
    for (std::size_t theirs = 1; theirs <= second; ++theirs) {
      const double we_have_it = static_cast<double>(ours) / static_cast<double>(ours + theirs);
      for (std::size_t count = wins + 1; count-- > 0;) {
        tails[theirs][count] = we_have_it * (count >= theirs ? tails[theirs][count - theirs] : 0) +
                               (1 - we_have_it) * tails[theirs - 1][count];
      }
    }
  }
  return tails[second][wins];
}

}  // namespace

double rank_test(std::span<const double> first, std::span<const double> second) {
  double wins = 0;
  for (const double ours : first) {
    for (const double theirs : second) {
      wins += ours == theirs ? 0.5 : static_cast<double>(ours > theirs);
    }
  }
  const auto pairings = static_cast<double>(first.size() * second.size());
  wins = std::ceil(std::min(wins, pairings - wins));
  constexpr std::size_t largest_exact = 40;
  if (first.size() * second.size() <= largest_exact * largest_exact) {
    return std::min(2 * exact_tail(first.size(), second.size(), static_cast<std::size_t>(wins)),
                    1.0);
  }
  const double variance = pairings * static_cast<double>(first.size() + second.size() + 1) / 12;
  return std::min(std::erfc((pairings / 2 - wins - 0.5) / std::sqrt(2 * variance)), 1.0);
}

std::vector<double> holm_adjusted(std::span<const double> probabilities) {
  std::vector<std::size_t> order(probabilities.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t index) { return probabilities[index]; });
  std::vector<double> adjusted(order.size());
  double highest = 0;
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    const auto untested = static_cast<double>(order.size() - rank);
    highest = std::max(highest, std::min(untested * probabilities[order[rank]], 1.0));
    adjusted[order[rank]] = highest;
  }
  return adjusted;
}

}  // namespace twinbench::bench
