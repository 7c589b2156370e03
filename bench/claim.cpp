#include "bench/claim.hpp"

#include <algorithm>

namespace twinbench::bench {

bool Quantity::is_at(const std::string& point_input, const Json& parameters) const {
  return (input.empty() || input == point_input) &&
         std::ranges::all_of(where.get_ref<const Json::object_t&>(), [&](const auto& member) {
           return parameters.contains(member.first) && parameters.at(member.first) == member.second;
         });
}

}  // namespace twinbench::bench
