#include "algorithms/common/events.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/common/errors.hpp"

namespace twinbench {

void validate_events(const Events& events, int most_hits_in_event) {
  const std::size_t hits = events.x.size();
  if (hits > most_hits_in_call) {
    throw BadInput(fmt::format("{} hits are too many; one call takes {}", hits, most_hits_in_call));
  }
  const auto fits = [&](std::span<const float> column) {
    return column.empty() || column.size() == hits;
  };
  if (events.y.size() != hits || !fits(events.z) || !fits(events.drift_radius) ||
      !fits(events.weight)) {
    throw BadInput("the hits' columns differ in length");
  }
  if (events.starts.empty() || events.starts.front() != 0 ||
      events.starts.back() != events.hits() || !std::ranges::is_sorted(events.starts)) {
    throw BadInput("the events' starts must rise from 0 to the number of hits");
  }
  for (int event = 0; event < events.size(); ++event) {
    if (const int size = events.starts[event + 1] - events.starts[event];
        size > most_hits_in_event) {
      throw BadInput(
          fmt::format("an event has {} hits; the limit is {}", size, most_hits_in_event));
    }
  }
}

}  // namespace twinbench
