#include "tests/support/browser.hpp"

#include <fmt/core.h>

#include "io/base64.hpp"
#include "io/picture.hpp"
#include "io/process.hpp"

namespace twinbench::testing {

bool Browser::installed() { return io::find_program("chromedriver").has_value(); }

Browser::Browser(Kind kind) : kind_(kind) {
  Json options{{"args",
                {"--headless", "--no-sandbox", "--disable-dev-shm-usage",
                 "--enable-unsafe-swiftshader", "--window-size=1280,860", "--no-proxy-server",
                 "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"}}};
  if (kind == Kind::phone) {
    options["mobileEmulation"]["deviceMetrics"] = {
        {"width", 390}, {"height", 800}, {"pixelRatio", 1.5}};
  }
  Json request;
  request["capabilities"]["alwaysMatch"]["goog:chromeOptions"] = options;
  session_ = "/session/" +
             driver_.post("/session", request)["value"]["sessionId"].get<std::string>() + "/";
}

std::string Browser::element(const std::string& selector) const {
  return "element/" + command("element", {{"using", "css selector"}, {"value", selector}})
                          .front()
                          .get<std::string>();
}

void Browser::type(const std::string& selector, const std::string& text) const {
  command(element(selector) + "/clear");
  command(element(selector) + "/value", {{"text", text}});
}

void Browser::drag(const std::string& selector, cv::Point from, cv::Point to) const {
  const auto move_to = [&](cv::Point pixel) {
    return evaluate(fmt::format(R"(((canvas, box = canvas.getBoundingClientRect(),
        zoom = Math.min(box.width / canvas.width, box.height / canvas.height)) => ({{
          type: "pointerMove", duration: 50,
          x: Math.round(box.x + box.width / 2 + zoom * ({} - canvas.width / 2)),
          y: Math.round(box.y + box.height / 2 + zoom * ({} - canvas.height / 2))}}))(document.querySelector({})))",
                                pixel.x, pixel.y, Json(selector).dump()));
  };
  const Json pointer{{"type", "pointer"},
                     {"id", "pointer"},
                     {"parameters", {{"pointerType", kind_ == Kind::phone ? "touch" : "mouse"}}},
                     {"actions",
                      {move_to(from),
                       {{"type", "pointerDown"}, {"button", 0}},
                       move_to((from + to) / 2),
                       move_to(to),
                       {{"type", "pointerUp"}, {"button", 0}}}}};
  command("actions", {{"actions", {pointer}}});
}

Json Browser::evaluate(const std::string& expression) const {
  return command("execute/sync", {{"script", "return " + expression}, {"args", Json::array()}});
}

std::string Browser::text(const std::string& selector) const {
  return evaluate(fmt::format(
      R"((found => found?.checkVisibility() ? found.innerText : "")(document.querySelector({})))",
      Json(selector).dump()));
}

cv::Mat Browser::screenshot(const std::string& name) const {
  const std::string png =
      io::from_base64(driver_.get(session_ + "screenshot").at("value").get<std::string>());
  for (const std::filesystem::path& folder : io::folders_in("TWINBENCH_SCREENSHOTS")) {
    io::write_file(folder / (name + (kind_ == Kind::phone ? "-phone.png" : ".png")), png);
  }
  return io::decode_picture(png, name, cv::IMREAD_GRAYSCALE);
}

}  // namespace twinbench::testing
