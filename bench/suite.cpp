#include "bench/suite.hpp"

#include <algorithm>
#include <stdexcept>

namespace twinbench::bench {

Suite::Suite(Description description) : description_(std::move(description)) {
  for (const VariantSpec& variant : description_.variants) {
    if (std::ranges::count(description_.variants, variant.name, &VariantSpec::name) > 1) {
      throw std::invalid_argument(description_.name + " has two variants called " + variant.name);
    }
  }
}

}  // namespace twinbench::bench
