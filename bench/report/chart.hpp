#pragma once

#include "bench/results.hpp"
#include "io/json_file.hpp"

namespace twinbench::bench {

/// A value for each series at each label. NaN becomes null, which leaves a gap.
class Chart {
 public:
  Chart(std::string type, std::string unit) : type_(std::move(type)), unit_(std::move(unit)) {}

  void add_label(const std::string& label) { labels_.push_back(label); }

  /// At the last label.
  void set(const CaseResult& result, const Json& value) { set(result, labels_.size() - 1, value); }

  void set(const CaseResult& result, std::size_t label, const Json& value) {
    Json& series = series_[result.variant];
    series["peer"] = result.kind == Kind::peer;
    series["values"][label] = value;
  }

  /// At the last label.
  void set(const std::string& series, double value) {
    series_[series]["values"][labels_.size() - 1] = value;
  }

  [[nodiscard]] std::size_t labels() const { return labels_.size(); }

  /// Appends the title, the caption and, as JSON text, the data that report.js draws.
  void add_to(Json& charts, const std::string& title, const std::string& caption) const {
    if (!series_.empty()) {
      const Json data{{"type", type_}, {"unit", unit_}, {"labels", labels_}, {"series", series_}};
      charts.push_back({{"title", title}, {"caption", caption}, {"data", io::dump_json(data)}});
    }
  }

 private:
  std::string type_;
  std::string unit_;
  std::vector<std::string> labels_;
  Json series_ = Json::object();
};

}  // namespace twinbench::bench
