#include "algorithms/alignment/circles.hpp"

#include <numeric>

namespace twinbench::alignment {
namespace {

Signature signature_at(Picture reference, const Disc& disc) {
  const Cutout cutout(disc.taught_cell(), disc.radius_in_cells());
  std::vector<std::uint8_t> pixels(cutout.pixels());
  std::vector<std::uint8_t> means(cutout.means());
  const int pitch = cutout.mean_pitch();
  for (int cell = 0; cell < cutout.means(); ++cell) {
    cutout.cut(reference, cell % pitch, cell / pitch, pixels.data(), means.data());
  }
  return signature_of(disc_sums(&means[means.size() / 2], pitch, disc.radius_in_cells()));
}

TaughtDisc teach_disc(Picture reference, const Disc& disc) {
  TaughtDisc taught{.radius = disc.radius,
                    .radius_in_cells = disc.radius_in_cells(),
                    .signature = signature_at(reference, disc),
                    .circle_starts = {0}};
  std::vector<std::vector<Offset>> circles(disc.radius + 1);
  for (int dy = -disc.radius; dy <= disc.radius; ++dy) {
    for (int dx = -disc.radius; dx <= disc.radius; ++dx) {
      if (const long circle = std::lround(length({1.0 * dx, 1.0 * dy})); circle <= disc.radius) {
        circles[circle].push_back({static_cast<std::int16_t>(dx), static_cast<std::int16_t>(dy)});
      }
    }
  }
  std::vector<double>& profile = taught.profile;
  for (const std::vector<Offset>& circle : circles) {
    double sum = 0;
    for (const Offset offset : circle) {
      sum += reference.at(disc.x + offset.dx, disc.y + offset.dy);
      taught.offsets.push_back(offset);
    }
    taught.circle_starts.push_back(static_cast<int>(taught.offsets.size()));
    profile.push_back(sum / static_cast<double>(circle.size()));
  }
  const double mean = std::reduce(profile.begin(), profile.end()) / (disc.radius + 1);
  std::ranges::transform(profile, profile.begin(), [&](double value) { return value - mean; });
  const double norm =
      std::sqrt(std::inner_product(profile.begin(), profile.end(), profile.begin(), 1e-30));
  std::ranges::transform(profile, profile.begin(), [&](double value) { return value / norm; });
  return taught;
}

}  // namespace

std::vector<TaughtDisc> teach_discs(const Pattern& pattern) {
  std::vector<TaughtDisc> discs(pattern.parameters.patches.size());
  std::ranges::transform(pattern.parameters.patches, discs.begin(),
                         [&](Rect patch) { return teach_disc(pattern.reference, Disc(patch)); });
  return discs;
}

Location location_of(std::uint64_t claim, Rect window) {
  if (claim == 0) {
    return {window.x, window.y};
  }
  const auto pixel = static_cast<int>(~static_cast<std::uint32_t>(claim));
  return {window.x + pixel % window.width, window.y + pixel / window.width,
          static_cast<float>(std::ldexp(claim >> 32, -30) - 2)};
}

}  // namespace twinbench::alignment
