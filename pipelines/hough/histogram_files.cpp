#include "pipelines/hough/histogram_files.hpp"

#include <fmt/format.h>

#include "io/file.hpp"
#include "io/npy.hpp"

namespace twinbench::pipelines {
namespace {

std::vector<double> column_of(const hough::Histogram& histogram, int angle, int flow_bins = 0) {
  std::vector<double> column;
  for (int bin = -flow_bins; bin < histogram.binning.r_bins + flow_bins; ++bin) {
    column.push_back(histogram.at(angle, bin));
  }
  return column;
}

/// `text_of(angle)` for each angle, between `head` and `tail`.
template <typename Text>
void write_by_angle(const std::filesystem::path& path, const hough::Histogram& histogram,
                    std::string_view head, std::string_view tail, const Text& text_of) {
  io::OutputFile file(path);
  file.write(head);
  for (int angle = 0; angle < histogram.binning.angles; ++angle) {
    file.write(text_of(angle));
  }
  file.write(tail);
  file.commit();
}

std::string axis_of(std::string_view label, double lower, double upper, int bins, bool flow) {
  return fmt::format(
      R"({{"type": "regular", "lower": {}, "upper": {}, "bins": {}, "underflow": {}, )"
      R"("overflow": {}, "circular": false, "metadata": {{"label": "{}"}}}})",
      lower, upper, bins, flow, flow, label);
}

}  // namespace

void write_sparse(const std::filesystem::path& path, const hough::Histogram& histogram) {
  const hough::Binning& binning = histogram.binning;
  write_by_angle(path, histogram, "angle_bin,r_bin,angle,r,count\n", "", [&](int angle) {
    std::string text;
    for (int bin = 0; bin < binning.r_bins; ++bin) {
      if (const double votes = histogram.at(angle, bin); votes != 0) {
        fmt::format_to(std::back_inserter(text), "{},{},{:.12g},{:.12g},{}\n", angle, bin,
                       binning.angle(angle), binning.r(bin), votes);
      }
    }
    return text;
  });
}

void write_dense(const std::filesystem::path& path, const hough::Histogram& histogram) {
  if (io::extension_of(path) != ".npy") {
    write_by_angle(path, histogram, "", "", [&](int angle) {
      return fmt::format("{}\n", fmt::join(column_of(histogram, angle), ","));
    });
    return;
  }
  const auto angles = static_cast<std::uint64_t>(histogram.binning.angles);
  const auto bins = static_cast<std::uint64_t>(histogram.binning.r_bins);
  write_by_angle(path, histogram, io::npy_header("<f8", {angles, bins}), "", [&](int angle) {
    return std::string(reinterpret_cast<const char*>(column_of(histogram, angle).data()),
                       bins * sizeof(double));
  });
}

void write_uhi(const std::filesystem::path& path, const hough::Histogram& histogram) {
  const hough::Binning& binning = histogram.binning;
  // Each angle lies in the middle of its bin.
  const double lower = binning.first_angle - binning.angle_step / 2;
  const std::string head = fmt::format(
      R"({{"uhi_schema": 1, "axes": [{}, {}], "storage": {{"type": "double", "values": [)",
      axis_of("angle (degrees)", lower, lower + binning.angles * binning.angle_step, binning.angles,
              false),
      axis_of("r", binning.r_min, binning.r_max, binning.r_bins, true));
  write_by_angle(path, histogram, head, "]}}\n", [&](int angle) {
    return fmt::format("{}\n[{}]", angle == 0 ? "" : ",",
                       fmt::join(column_of(histogram, angle, 1), ","));
  });
}

}  // namespace twinbench::pipelines
