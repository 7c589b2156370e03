#include "pipelines/station/station.hpp"

#include <fmt/core.h>

#include <opencv2/imgproc.hpp>

#include "io/base64.hpp"
#include "io/picture.hpp"

namespace twinbench::station {
namespace {

double age_in_ms(const Frame& frame) {
  return std::chrono::duration<double, std::milli>(Clock::now() - frame.arrived).count();
}

Json picture_json(const cv::Mat& grey, int longest) {
  if (grey.empty()) {
    return nullptr;
  }
  cv::Mat shown = grey;
  if (const int step = cvCeil(1.0 * std::max(grey.cols, grey.rows) / longest); step > 1) {
    cv::resize(grey, shown, {std::max(grey.cols / step, 1), std::max(grey.rows / step, 1)}, 0, 0,
               cv::INTER_AREA);
  }
  constexpr int quality = 75;
  return {{"width", grey.cols},
          {"height", grey.rows},
          {"jpeg",
           io::to_base64(io::encode_picture(shown, ".jpg", {cv::IMWRITE_JPEG_QUALITY, quality}))}};
}

std::optional<std::string> first_outage(std::span<const Frame> frames) {
  for (std::size_t camera = 0; camera < frames.size(); ++camera) {
    if (frames[camera].grey.empty()) {
      return fmt::format("camera {} is out: {}", camera + 1, frames[camera].problem);
    }
  }
  return std::nullopt;
}

}  // namespace

Station::Station(const std::vector<Source>& sources, Clock::duration patience, RecipeFolder recipes,
                 const alignment::Variant& variant)
    : recipes_(std::move(recipes)), variant_(variant) {
  for (const Source& source : sources) {
    cameras_.emplace_back(source, patience);
  }
}

void Station::resume(const std::optional<Recipe>& otherwise) {
  if (const std::string name = recipes_.active(); !name.empty()) {
    load(name);
  } else if (otherwise) {
    adopt(taught(*otherwise));
  }
}

Station::Setup Station::setup() const {
  const std::scoped_lock lock(setup_mutex_);
  return setup_;
}

Station::Setup Station::setup_with_recipe() const {
  Setup current = setup();
  if (!current.inspector) {
    throw Conflict("no recipe has been taught");
  }
  return current;
}

void Station::require_saved(const std::string& name) const {
  if (!recipes_.contains(name)) {
    throw Conflict(fmt::format("there is no recipe '{}'", name));
  }
}

Json Station::adopt(Setup changed) {
  {
    const std::scoped_lock lock(setup_mutex_);
    changed.revision = setup_.revision + 1;
    std::swap(setup_, changed);
  }
  return state();
}

Station::Setup Station::taught(Recipe recipe) const {
  if (recipe.settings.cameras.size() != cameras_.size()) {
    throw BadInput(fmt::format("the recipe has {} cameras, but the station has {}",
                               recipe.settings.cameras.size(), cameras_.size()));
  }
  Setup changed{.inspector = std::make_shared<Inspector>(recipe, variant_),
                .reference = recipe.references,
                .reference_number = setup().reference_number + 1};
  changed.recipe = std::move(recipe);
  return changed;
}

std::vector<Frame> Station::latest() const {
  std::vector<Frame> frames(cameras_.size());
  std::ranges::transform(cameras_, frames.begin(), &Camera::latest);
  return frames;
}

Json Station::state() const { return state_of(setup(), latest()); }

Json Station::state_of(const Setup& current, std::span<const Frame> frames) const {
  Json cameras = Json::array();
  for (const Frame& frame : frames) {
    cameras.push_back(frame.grey.empty() ? Json{{"online", false}, {"problem", frame.problem}}
                                         : Json{{"online", true},
                                                {"width", frame.grey.cols},
                                                {"height", frame.grey.rows},
                                                {"age_ms", age_in_ms(frame)}});
  }
  Json recipe;
  if (current.inspector) {
    recipe = {{"name", current.recipe.name},
              {"saved", current.saved},
              {"settings", to_json(current.recipe.settings)},
              {"warnings", current.inspector->warnings()}};
  }
  return {{"cameras", cameras}, {"recipe", recipe}, {"variant", variant_.name}};
}

Json Station::result_of(const Setup& current, std::span<const Frame> frames) {
  if (const std::optional<std::string> outage = first_outage(frames)) {
    return not_found("camera_offline", *outage);
  }
  if (!current.inspector) {
    return not_found("no_recipe", "no recipe has been taught or loaded");
  }
  Json result = current.inspector->inspect(frames);
  result["recipe"] = current.recipe.name;
  result["age_ms"] = age_in_ms(*std::ranges::min_element(frames, {}, &Frame::arrived));
  return result;
}

Json Station::inspect(bool fresh) {
  std::vector<Frame> frames = latest();
  for (std::size_t camera = 0; fresh && camera < frames.size() && !first_outage(frames); ++camera) {
    frames[camera] = cameras_[camera].fresh(frames[camera]);
  }
  return result_of(setup(), frames);
}

std::shared_ptr<const std::string> Station::view(bool inspected) {
  // However many are watching, they cost ten searches and ten pictures a second.
  constexpr std::chrono::milliseconds lifetime(100);
  const std::scoped_lock lock(viewing_);
  const Setup current = setup();
  SharedView& shared = views_.at(inspected ? 1 : 0);
  if (!shared.text || shared.revision != current.revision ||
      Clock::now() - shared.made > lifetime) {
    const Clock::time_point made = Clock::now();
    const std::vector<Frame> frames = latest();
    Json view = state_of(current, frames);
    view["result"] = inspected ? result_of(current, frames) : Json();
    for (const Frame& frame : frames) {
      view["pictures"].push_back(picture_json(frame.grey, 1280));
    }
    shared = {std::make_shared<std::string>(io::dump_json(view)), made, current.revision};
  }
  return shared.text;
}

Json Station::freeze() {
  const std::scoped_lock lock(editing_);
  const std::vector<Frame> frames = latest();
  if (const std::optional<std::string> outage = first_outage(frames)) {
    throw Conflict(*outage);
  }
  std::vector<cv::Mat> pictures(frames.size());
  std::ranges::transform(frames, pictures.begin(), &Frame::grey);
  return set_reference(pictures);
}

Json Station::reopen() {
  const std::scoped_lock lock(editing_);
  return set_reference(setup_with_recipe().recipe.references);
}

Json Station::set_reference(const std::vector<cv::Mat>& pictures) {
  Setup changed = setup();
  changed.reference = pictures;
  Json json{{"reference", ++changed.reference_number}};
  for (const cv::Mat& picture : pictures) {
    json["pictures"].push_back(picture_json(picture, 4096));
  }
  adopt(std::move(changed));
  return json;
}

Json Station::teach(const Settings& settings, std::optional<int> reference) {
  const std::scoped_lock lock(editing_);
  const Setup current = setup();
  if (current.reference.empty()) {
    throw Conflict("no reference has been frozen");
  }
  if (reference.value_or(current.reference_number) != current.reference_number) {
    throw Conflict("the reference has been replaced meanwhile; freeze it again");
  }
  Setup changed = taught({"", settings, current.reference});
  changed.reference_number = current.reference_number;
  // After a restart, no recipe is safer than the one that this replaces.
  recipes_.set_active("");
  return adopt(std::move(changed));
}

Json Station::save(const std::string& name, bool replace) {
  const std::scoped_lock lock(editing_);
  Setup changed = setup_with_recipe();
  if (recipes_.contains(name) && !replace) {
    throw Conflict("there is a recipe of that name already");
  }
  changed.recipe.name = name;
  changed.saved = true;
  recipes_.save(changed.recipe);
  recipes_.set_active(name);
  return adopt(std::move(changed));
}

Json Station::load(const std::string& name) {
  const std::scoped_lock lock(editing_);
  require_saved(name);
  Setup changed = taught(recipes_.load(name));
  changed.saved = true;
  recipes_.set_active(name);
  return adopt(std::move(changed));
}

Json Station::remove(const std::string& name) {
  const std::scoped_lock lock(editing_);
  require_saved(name);
  Setup changed = setup();
  if (changed.saved && changed.recipe.name == name) {
    changed.saved = false;
    recipes_.set_active("");
  }
  recipes_.remove(name);
  return adopt(std::move(changed));
}

}  // namespace twinbench::station
