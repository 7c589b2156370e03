#pragma once

#include <opencv2/core.hpp>
#include <string>

#include "tests/support/service.hpp"

namespace twinbench::testing {

/// Headless Chromium, through chromedriver.
class Browser {
 public:
  enum class Kind : std::uint8_t { desktop, phone };

  static bool installed();

  explicit Browser(Kind kind);

  void open(const std::string& address) const { command("url", {{"url", address}}); }
  void click(const std::string& selector) const { command(element(selector) + "/click"); }
  void type(const std::string& selector, const std::string& text) const;
  /// With a mouse or a finger, between two pixels of a canvas.
  void drag(const std::string& selector, cv::Point from, cv::Point to) const;

  [[nodiscard]] Json evaluate(const std::string& expression) const;
  [[nodiscard]] std::string text(const std::string& selector) const;
  [[nodiscard]] bool shows(const std::string& selector, const std::string& words) const {
    return eventually([&] { return text(selector).find(words) != std::string::npos; });
  }

  /// Also saved in the folder TWINBENCH_SCREENSHOTS, if that is set.
  // NOLINTNEXTLINE(modernize-use-nodiscard): most are taken only to be saved
  cv::Mat screenshot(const std::string& name) const;

 private:
  // NOLINTNEXTLINE(modernize-use-nodiscard): most commands give nothing
  Json command(const std::string& path, const Json& body = Json::object()) const {
    return driver_.post(session_ + path, body).at("value");
  }
  [[nodiscard]] std::string element(const std::string& selector) const;

  Kind kind_;
  Scratch profile_;
  Service driver_{profile_, "TMPDIR=$PWD chromedriver --port=0", R"(successfully on port (\d+)\.)"};
  std::string session_;
};

}  // namespace twinbench::testing
