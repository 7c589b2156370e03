#pragma once

#include <span>
#include <vector>

#include "bench/suite.hpp"

namespace twinbench::suites {

/// The library's variants, and then the caller's.
template <typename Variant>
std::vector<Variant> own_variants(std::span<const Variant> library,
                                  std::span<const Variant> extra) {
  std::vector<Variant> all(library.begin(), library.end());
  all.insert(all.end(), extra.begin(), extra.end());
  return all;
}

/// A suite whose workloads look each variant up in a table, which the suite keeps.
template <typename Row>
class TableSuite final : public bench::Suite {
 public:
  using Load = std::unique_ptr<bench::Workload>(const bench::Job&, std::span<const Row>);
  using Validate = void(const bench::Job&);

  TableSuite(Description description, std::vector<Row> rows, Load* loader,
             Validate* validator = nullptr)
      : Suite(std::move(description)),
        rows_(std::move(rows)),
        load_(loader),
        validate_(validator) {}

  void validate(const bench::Job& job) const override {
    if (validate_ != nullptr) {
      validate_(job);
    }
  }

  [[nodiscard]] std::unique_ptr<bench::Workload> load(const bench::Job& job) const override {
    return load_(job, rows_);
  }

 private:
  std::vector<Row> rows_;
  Load* load_;
  Validate* validate_;
};

/// A `Load` for a workload that is made from the job and the table.
template <typename Workload, typename Row>
std::unique_ptr<bench::Workload> construct_workload(const bench::Job& job,
                                                    std::span<const Row> rows) {
  return std::make_unique<Workload>(job, rows);
}

}  // namespace twinbench::suites
