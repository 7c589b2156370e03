#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "pipelines/station/inspector.hpp"
#include "pipelines/station/recipe_folder.hpp"

/// The alignment station, apart from HTTP. docs/station.md describes the JSON.
namespace twinbench::station {

/// The request is sound, but does not fit the station's state.
class Conflict : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Any thread may call any function. Inspection waits for nothing but another search.
class Station {
 public:
  Station(const std::vector<Source>& sources, Clock::duration patience, RecipeFolder recipes,
          const alignment::Variant& variant);

  /// Takes up the recipe that was active when the station last ran, or else `otherwise`.
  void resume(const std::optional<Recipe>& otherwise);

  [[nodiscard]] Json state() const;
  /// With `fresh`, on frames that were begun after this call.
  Json inspect(bool fresh);
  /// The state, the latest frames as JPEG, and their result if `inspected`. Viewers share it.
  std::shared_ptr<const std::string> view(bool inspected);

  /// Both set the reference for the next `teach`, and give it as JPEG: the latest frames, or the
  /// active recipe's.
  Json freeze();
  Json reopen();
  /// Refuses if `reference` is given and is no longer the one at hand.
  Json teach(const Settings& settings, std::optional<int> reference);

  [[nodiscard]] Json recipes() const { return {{"recipes", recipes_.names()}}; }
  Json save(const std::string& name, bool replace);
  Json load(const std::string& name);
  Json remove(const std::string& name);

 private:
  /// Replaced as a whole, so that a reader needs no lock while it works.
  struct Setup {
    Recipe recipe;
    bool saved = false;
    std::shared_ptr<Inspector> inspector;
    std::vector<cv::Mat> reference;
    int reference_number = 0;
    int revision = 0;
  };

  struct SharedView {
    std::shared_ptr<const std::string> text;
    Clock::time_point made;
    int revision = 0;
  };

  [[nodiscard]] Setup setup() const;
  // These two throw Conflict.
  [[nodiscard]] Setup setup_with_recipe() const;
  void require_saved(const std::string& name) const;

  Json adopt(Setup changed);
  Json set_reference(const std::vector<cv::Mat>& pictures);
  [[nodiscard]] Setup taught(Recipe recipe) const;
  [[nodiscard]] std::vector<Frame> latest() const;
  [[nodiscard]] Json state_of(const Setup& current, std::span<const Frame> frames) const;
  static Json result_of(const Setup& current, std::span<const Frame> frames);

  std::deque<Camera> cameras_;
  RecipeFolder recipes_;
  const alignment::Variant& variant_;
  mutable std::mutex setup_mutex_;
  Setup setup_;
  std::mutex editing_;
  std::mutex viewing_;
  std::array<SharedView, 2> views_;
};

}  // namespace twinbench::station
