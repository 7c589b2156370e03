#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "algorithms/common/errors.hpp"
#include "algorithms/common/stream.hpp"
#include "io/file.hpp"

namespace twinbench::testing {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Scratch : public io::TemporaryFolder {
 public:
  // NOLINTNEXTLINE(modernize-use-nodiscard): the path is a convenience
  std::filesystem::path write(const std::filesystem::path& name, std::string_view content) const;
  [[nodiscard]] std::string read(const std::filesystem::path& name) const;
  [[nodiscard]] std::vector<std::string> names() const;
};

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

/// Runs a bash command in `folder`, with the built programs first on the PATH.
Outcome shell(const Scratch& folder, const std::string& command);

/// The folder above the built programs, where `experiments` and `data` are.
std::filesystem::path project_root();

std::string random_bytes(std::size_t count, std::uint64_t seed);

/// Call from SetUp. Without a GPU the test is skipped, or fails under TWINBENCH_REQUIRE_GPU=1.
void need(Device device);

/// The names in a table of variants.
template <typename Rows>
std::vector<std::string_view> names_of(const Rows& rows) {
  std::vector<std::string_view> names(rows.size());
  std::ranges::transform(rows, names.begin(), [](const auto& row) { return row.name; });
  return names;
}

/// Names an instance of a parameterised test after its parameter, which is text.
inline constexpr auto name_from_parameter = [](const auto& instance) {
  std::string name(instance.param);
  std::ranges::replace(name, '-', '_');
  return name;
};

/// Matches a callable that throws BadInput with all of `words` in its message.
template <typename... Words>
auto refuses(const Words&... words) {
  return ::testing::ThrowsMessage<BadInput>(AllOf(HasSubstr(words)..., ::testing::_));
}

}  // namespace twinbench::testing
