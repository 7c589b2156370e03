#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>

/// Pixel centres are at integers, x runs to the right and y down.
namespace twinbench::alignment {

struct Point {
  double x = 0;
  double y = 0;

  friend Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
  friend Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
  friend Point operator*(double factor, Point a) { return {factor * a.x, factor * a.y}; }
};

inline double length(Point vector) { return std::sqrt(vector.x * vector.x + vector.y * vector.y); }
inline double direction(Point vector) { return std::atan2(vector.y, vector.x); }

inline constexpr double full_turn = 2 * std::numbers::pi;
constexpr double degrees(double angle) { return angle * 360 / full_turn; }
constexpr double radians(double angle) { return angle * full_turn / 360; }

/// In [-pi, pi].
inline double wrapped(double angle) { return std::remainder(angle, full_turn); }

inline Point turned(Point vector, double angle) {
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  return {cosine * vector.x - sine * vector.y, sine * vector.x + cosine * vector.y};
}

struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  [[nodiscard]] constexpr bool empty() const { return width <= 0 || height <= 0; }
  [[nodiscard]] constexpr int area() const { return empty() ? 0 : width * height; }
  [[nodiscard]] constexpr int shorter_side() const { return std::min(width, height); }
  [[nodiscard]] Point centre() const { return {x + (width - 1) / 2.0, y + (height - 1) / 2.0}; }
  [[nodiscard]] Rect grown(int margin) const {
    return {x - margin, y - margin, width + 2 * margin, height + 2 * margin};
  }
  [[nodiscard]] bool contains(Point point) const {
    return std::abs(point.x - centre().x) <= width / 2.0 &&
           std::abs(point.y - centre().y) <= height / 2.0;
  }

  /// What both cover.
  friend Rect operator&(Rect a, Rect b) {
    const int left = std::max(a.x, b.x);
    const int top = std::max(a.y, b.y);
    return {left, top, std::max(std::min(a.x + a.width, b.x + b.width) - left, 0),
            std::max(std::min(a.y + a.height, b.y + b.height) - top, 0)};
  }

  /// The least rectangle around both.
  friend Rect operator|(Rect a, Rect b) {
    const int left = std::min(a.x, b.x);
    const int top = std::min(a.y, b.y);
    return {left, top, std::max(a.x + a.width, b.x + b.width) - left,
            std::max(a.y + a.height, b.y + b.height) - top};
  }

  bool operator==(const Rect&) const = default;
};

/// A turn about the origin, and then a shift.
struct Pose {
  double angle = 0;  ///< Radians from x towards y, which is clockwise on a screen.
  Point shift;

  /// The pose that turns by `angle` and takes `from` to `to`.
  static Pose taking(Point from, Point to, double angle) {
    return {wrapped(angle), to - turned(from, angle)};
  }

  Point operator()(Point point) const { return turned(point, angle) + shift; }
  [[nodiscard]] Pose inverse() const { return taking(shift, {}, -angle); }
  [[nodiscard]] Pose after(const Pose& first) const {
    return {wrapped(angle + first.angle), (*this)(first.shift)};
  }
  [[nodiscard]] std::array<std::array<double, 3>, 2> matrix() const {
    return {{{std::cos(angle), -std::sin(angle), shift.x},
             {std::sin(angle), std::cos(angle), shift.y}}};
  }
};

/// Grey bytes that someone else owns.
struct Picture {
  const std::uint8_t* data = nullptr;
  int width = 0;
  int height = 0;
  int stride = 0;  ///< Bytes from one row to the next.

  [[nodiscard]] constexpr Rect bounds() const { return {0, 0, width, height}; }
  [[nodiscard]] constexpr const std::uint8_t* row(int y) const {
    return data + static_cast<std::ptrdiff_t>(y) * stride;
  }
  /// With the border replicated.
  [[nodiscard]] constexpr int at(int x, int y) const {
    return row(std::clamp(y, 0, height - 1))[std::clamp(x, 0, width - 1)];
  }
};

}  // namespace twinbench::alignment
