#pragma once

#include <array>
#include <cstddef>

#include "algorithms/common/host_device.hpp"

namespace twinbench {

/// The lower triangle of a symmetric matrix, row by row.
template <typename Number, int Size>
struct Symmetric {
  std::array<Number, Size*(Size + 1) / 2> values;

  /// `column` is at most `row`.
  constexpr Number& operator()(int row, int column) { return values[row * (row + 1) / 2 + column]; }
  constexpr Number operator()(int row, int column) const {
    return values[row * (row + 1) / 2 + column];
  }
};

/// Solves a least-squares problem from the products of its columns with each other, the last
/// column being the right-hand side. Returns the solution, and after it the sum of squares that is
/// left. An unknown whose column adds nothing to those before it is 0.
template <typename Number, int Size>
TWINBENCH_HOST_DEVICE inline std::array<Number, Size> solve_least_squares(
    Symmetric<Number, Size> products) {
  constexpr int last = Size - 1;
  constexpr auto negligible = static_cast<Number>(sizeof(Number) == 4 ? 1e-5 : 1e-13);
  std::array<Number, Size> solution{};
  std::array<Number, Size> inverse{};
  // L D Lt, which needs no square root. `products` becomes L D.
  TWINBENCH_UNROLL
  for (int unknown = 0; unknown < Size; ++unknown) {
    const Number whole = products(unknown, unknown);
    TWINBENCH_UNROLL
    for (int earlier = 0; earlier < unknown; ++earlier) {
      const Number factor = products(unknown, earlier) * inverse[earlier];
      TWINBENCH_UNROLL
      for (int row = unknown; row < Size; ++row) {
        products(row, unknown) -= factor * products(row, earlier);
      }
    }
    const Number pivot = products(unknown, unknown);
    inverse[unknown] = pivot > negligible * whole ? 1 / pivot : 0;
  }
  TWINBENCH_UNROLL
  for (int unknown = last - 1; unknown >= 0; --unknown) {
    Number value = products(last, unknown);
    TWINBENCH_UNROLL
    for (int row = unknown + 1; row < last; ++row) {
      value -= products(row, unknown) * solution[row];
    }
    solution[unknown] = value * inverse[unknown];
  }
  solution[last] = products(last, last);
  return solution;
}

}  // namespace twinbench
