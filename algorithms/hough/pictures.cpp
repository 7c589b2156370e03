#include "algorithms/hough/pictures.hpp"

#include <fmt/core.h>

#include <opencv2/imgproc.hpp>

namespace twinbench::hough {
namespace {

/// `anchor` is the point of the text that lies at `place`, from (0, 0) at its top left to (1, 1).
void label(cv::Mat& picture, const std::string& text, cv::Point place, cv::Point2d anchor) {
  constexpr double size = 0.4;
  const cv::Size extent = cv::getTextSize(text, cv::FONT_HERSHEY_SIMPLEX, size, 1, nullptr);
  cv::putText(
      picture, text,
      place + cv::Point(cvRound(-anchor.x * extent.width), cvRound((1 - anchor.y) * extent.height)),
      cv::FONT_HERSHEY_SIMPLEX, size, {40, 40, 40}, 1, cv::LINE_AA);
}

cv::Mat highest_cells(const Histogram& histogram, cv::Size size) {
  const Binning& binning = histogram.binning;
  cv::Mat_<double> highest(std::min(size.height, binning.r_bins),
                           std::min(size.width, binning.angles), 0.0);
  for (std::int64_t bin = 0; bin < binning.r_bins; ++bin) {
    double* const row =
        highest[highest.rows - 1 - static_cast<int>(bin * highest.rows / binning.r_bins)];
    for (std::int64_t angle = 0; angle < binning.angles; ++angle) {
      double& pixel = row[angle * highest.cols / binning.angles];
      pixel = std::max(pixel, histogram.at(static_cast<int>(angle), static_cast<int>(bin)));
    }
  }
  return highest;
}

cv::Scalar colour_of(int track) {
  static const std::array<cv::Scalar, 8> colours{{{178, 114, 0},
                                                  {0, 94, 213},
                                                  {115, 158, 0},
                                                  {167, 121, 204},
                                                  {0, 159, 230},
                                                  {233, 180, 86},
                                                  {136, 34, 51},
                                                  {85, 34, 136}}};
  return track < 0 ? cv::Scalar(170, 170, 170) : colours[track % colours.size()];
}

}  // namespace

cv::Mat draw_histogram(const Histogram& histogram, cv::Size size) {
  const Binning& binning = histogram.binning;
  const cv::Rect plot(72, 22, size.width - 92, size.height - 56);
  cv::Mat shades = highest_cells(histogram, plot.size());
  double most = 0;
  cv::minMaxLoc(shades, nullptr, &most);
  cv::sqrt(shades / (most > 0 ? most : 1), shades);
  shades.convertTo(shades, CV_8U, 255);
  cv::resize(shades, shades, plot.size(), 0, 0, cv::INTER_NEAREST);
  cv::Mat picture(size, CV_8UC3, cv::Scalar::all(255));
  cv::applyColorMap(shades, shades, cv::COLORMAP_INFERNO);
  shades.copyTo(picture(plot));

  for (int tick = 0; tick <= 4; ++tick) {
    const int angle = std::min(tick * binning.angles / 4, binning.angles - 1);
    label(picture, fmt::format("{:.4g}", binning.angle(angle)),
          {plot.x + cvRound((angle + 0.5) * plot.width / binning.angles), plot.br().y + 5},
          {0.5, 0});
    label(picture, fmt::format("{:.3g}", std::lerp(binning.r_min, binning.r_max, tick / 4.0)),
          {plot.x - 4, plot.br().y - tick * plot.height / 4}, {1, 0.5});
  }
  label(picture, "angle in degrees", {plot.x + plot.width / 2, size.height - 5}, {0.5, 1});
  label(picture, fmt::format("r against angle; the brightest cell has {:.6g} votes", most),
        {plot.x, 6}, {0, 0});
  return picture;
}

cv::Mat draw_event(const Events& events, const Tracks& tracks, int event, int side) {
  const std::span<const Track> own = tracks.of_event(event);
  std::vector<double> lengths(own.size());
  double extent = 1e-30;
  for (int hit = events.starts[event]; hit < events.starts[event + 1]; ++hit) {
    const double distance = std::hypot<double, double>(events.x[hit], events.y[hit]);
    extent = std::max(extent, distance);
    if (const int track = tracks.track_of_hit[hit]; track >= 0) {
      lengths[track] = std::max(lengths[track], distance);
    }
  }
  constexpr int fraction_bits = 4;
  const double scale = 0.47 * side / extent * (1 << fraction_bits);
  const auto pixel = [&](double x, double y) {
    const double middle = side << (fraction_bits - 1);
    return cv::Point(cvRound(middle + scale * x), cvRound(middle - scale * y));
  };

  cv::Mat picture(side, side, CV_8UC3, cv::Scalar::all(255));
  for (int track = 0; track < std::ssize(own); ++track) {
    std::vector<cv::Point> path;
    for (int step = 0; step <= 64; ++step) {
      const double distance = lengths[track] * step / 64;
      const double bearing =
          own[track].phi + std::asin(std::clamp(own[track].curvature * distance / 2, -1.0, 1.0));
      path.push_back(pixel(distance * std::cos(bearing), distance * std::sin(bearing)));
    }
    cv::polylines(picture, path, false, colour_of(track), 1, cv::LINE_AA, fraction_bits);
  }
  for (int hit = events.starts[event]; hit < events.starts[event + 1]; ++hit) {
    const double drift = events.drift_radius.empty()
                             ? 0
                             : std::min<double>(std::abs(events.drift_radius[hit]), extent);
    cv::circle(picture, pixel(events.x[hit], events.y[hit]),
               std::max(cvRound(scale * drift), 3 << (fraction_bits - 1)),
               colour_of(tracks.track_of_hit[hit]), drift > 0 ? 1 : cv::FILLED, cv::LINE_AA,
               fraction_bits);
  }
  label(picture,
        fmt::format("{} tracks, {} hits out to {:.4g}", own.size(),
                    events.starts[event + 1] - events.starts[event], extent),
        {6, 6}, {0, 0});
  return picture;
}

}  // namespace twinbench::hough
