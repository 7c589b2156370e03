#pragma once

#include <filesystem>
#include <string>
#include <vector>

/// The data sets of experiments/datasets.json.
namespace twinbench::bench {

/// Where `experiments` and `data` are: the checkout, or an installation's share/twinbench.
std::filesystem::path project_folder();

std::vector<std::string> dataset_names();

/// One line with the set's source and licence.
std::string dataset_credit(const std::string& name);

/// Looks for `name`/`path` in each folder of TWINBENCH_DATA, then in the project's `data`, then
/// where the system's package puts the set. Throws Missing, saying how to get the set.
std::filesystem::path find_in_dataset(const std::string& name, const std::filesystem::path& path);

}  // namespace twinbench::bench
