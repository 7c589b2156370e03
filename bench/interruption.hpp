#pragma once

#include <csignal>

namespace twinbench::bench {

/// While it lives, SIGINT and SIGTERM are noted instead of ending the process.
class Interruption {
 public:
  Interruption() = default;
  ~Interruption() {
    std::signal(SIGINT, on_interrupt_);
    std::signal(SIGTERM, on_terminate_);
  }
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  [[nodiscard]] static bool requested() { return noted != 0; }

 private:
  using Handler = void (*)(int);

  static Handler note(int signal) {
    noted = 0;
    return std::signal(signal, [](int) { noted = 1; });
  }

  static inline volatile std::sig_atomic_t noted = 0;
  Handler on_interrupt_ = note(SIGINT);
  Handler on_terminate_ = note(SIGTERM);
};

}  // namespace twinbench::bench
