#include "algorithms/common/stage.hpp"

#include <algorithm>
#include <utility>

namespace twinbench {

void add_stage(std::vector<StageTime>& stages, std::string_view name, double seconds) {
  auto stage = std::ranges::find(stages, name, &StageTime::name);
  if (stage == stages.end()) {
    stage = stages.insert(stage, {std::string(name)});
  }
  stage->seconds += seconds;
}

std::vector<StageTime> StageTimer::collect() {
  std::vector<StageTime> totals;
  const std::size_t count = std::exchange(used_, 0);
  for (std::size_t index = 0; index < count; ++index) {
    add_stage(totals, spans_[index].name, spans_[index].watch.seconds());
  }

  return totals;
}

}  // namespace twinbench
