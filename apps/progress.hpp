#pragma once

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <string>

#include "algorithms/common/stopwatch.hpp"
#include "io/printable.hpp"

namespace twinbench::apps {

/// Progress on standard error: one line that is rewritten on a terminal, a line now and then in a
/// log.
class Progress {
 public:
  Progress() = default;
  ~Progress() {
    if (shown_ && on_terminal_) {
      std::fputs("\r\033[K", stderr);
    }
  }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void show(const std::string& text) {
    if (since_shown_.seconds() < (on_terminal_ ? 0.1 : 2)) {
      return;
    }
    since_shown_ = {};
    shown_ = true;
    winsize window{};
    if (on_terminal_ && ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0) {
      fmt::print(stderr, "\r\033[K{:.{}}", io::printable(text),
                 window.ws_col > 1 ? window.ws_col - 1 : 79);
    } else {
      fmt::print(stderr, "{}\n", io::printable(text));
    }
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool shown_ = false;
  WallClock since_shown_;
};

}  // namespace twinbench::apps
