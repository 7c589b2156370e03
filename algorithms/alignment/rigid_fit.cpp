#include "algorithms/alignment/rigid_fit.hpp"

#include <complex>

namespace twinbench::alignment {
namespace {

using Vector = std::array<double, 3>;

/// Scaled so that a shift of one pixel costs 1, on average over its directions.
double cost(const Evidence& patch, const Vector& a, const Vector& b) {
  double sum = 0;
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      sum += a[row] * b[column] * patch.stiffness(std::max(row, column), std::min(row, column));
    }
  }
  return 2 * sum / (patch.stiffness(0, 0) + patch.stiffness(1, 1) + 1e-30);
}

/// What takes the patch from where `pose` puts it to where it is, in the reference's frame.
Vector misfit(const Evidence& patch, const Pose& pose) {
  const Point shift = turned(patch.pose(patch.pivot) - pose(patch.pivot), -pose.angle);
  return {shift.x, shift.y, wrapped(patch.pose.angle - pose.angle)};
}

/// The closed form, which treats every direction alike.
Pose first_guess(std::span<const Evidence> patches, Point middle) {
  Point seen_middle;
  std::complex<double> turn;
  for (const Evidence& patch : patches) {
    const Point arm = patch.pivot - middle;
    const Point seen = patch.pose(patch.pivot);
    seen_middle = seen_middle + 1.0 / static_cast<double>(patches.size()) * seen;
    turn += std::complex(arm.x, -arm.y) * std::complex(seen.x, seen.y) +
            std::polar(cost(patch, {0, 0, 1}, {0, 0, 1}) + 1e-6, patch.pose.angle);
  }
  return Pose::taking(middle, seen_middle, std::arg(turn));
}

}  // namespace

Instance fit_rigid(std::span<const Evidence> patches) {
  Point middle;
  for (const Evidence& patch : patches) {
    middle = middle + 1.0 / static_cast<double>(patches.size()) * patch.pivot;
  }
  const Pose guess = first_guess(patches, middle);

  Symmetric<double, 4> products{};
  for (const Evidence& patch : patches) {
    const Point arm = patch.pivot - middle;
    const std::array<Vector, 4> columns{
        {{1, 0, 0}, {0, 1, 0}, {-arm.y, arm.x, 1}, misfit(patch, guess)}};
    for (int row = 0; row < 4; ++row) {
      for (int column = 0; column <= row; ++column) {
        products(row, column) += cost(patch, columns[row], columns[column]);
      }
    }
  }
  const std::array<double, 4> step = solve_least_squares(products);

  Instance instance{
      .pose = guess.after(Pose::taking(middle, middle + Point{step[0], step[1]}, step[2])),
      .score = HUGE_VAL};
  for (const Evidence& patch : patches) {
    const Vector left = misfit(patch, instance.pose);
    const double residual = std::sqrt(std::max(cost(patch, left, left), 0.0));
    const Point centre =
        patch.pose(patch.pivot) + turned(patch.centre - patch.pivot, instance.pose.angle);
    instance.patches.push_back({centre, patch.score, residual});
    instance.score = std::min(instance.score, patch.score);
    instance.residual = std::max(instance.residual, residual);
  }
  return instance;
}

}  // namespace twinbench::alignment
