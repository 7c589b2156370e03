#include "bench/run_point.hpp"

#include <cstdlib>
#include <list>
#include <utility>

#include "algorithms/common/hash.hpp"
#include "bench/datasets.hpp"
#include "bench/timing.hpp"
#include "bench/verify.hpp"
#include "io/base64.hpp"
#include "io/json_file.hpp"

namespace twinbench::bench {
namespace {

struct Case {
  const VariantSpec* variant = nullptr;
  CaseResult result;
  std::unique_ptr<Trial> trial;
  std::unique_ptr<CaseTiming> timing;
  bool finished = false;
};

/// Sets the status and message for the exception being handled.
void record_exception(CaseResult& result, Status when_missing) {
  try {
    throw;
  } catch (const Missing& error) {
    result.status = when_missing;
    result.message = error.what();
  } catch (const NotApplicable& error) {
    result.status = Status::not_applicable;
    result.message = error.what();
  } catch (const BadInput& error) {
    result.status = Status::bad_input;
    result.message = error.what();
  } catch (const std::bad_alloc&) {
    result.status = Status::missing;
    result.message = "out of host memory";
  } catch (const GpuOutOfMemory& error) {
    result.status = Status::missing;
    result.message = error.what();
  } catch (const std::exception& error) {
    result.status = Status::failed;
    result.message = error.what();
  }
}

class PointRun {
 public:
  PointRun(const Experiment& experiment, const Point& point, const PointObserver& observer)
      : experiment_(experiment), point_(point), observer_(observer) {
    for (const VariantSpec& variant : point.variants) {
      Case& added = cases_.emplace_back();
      added.variant = &variant;
      added.result = describe_case(experiment, point, variant);
    }
  }

  void run(Mode mode) {
    for_each_case("checking", [](const Case& one) {
      if (one.variant->device == Device::gpu) {
        gpu::require();
      }
    });
    load();
    for_each_case("verifying", [&](Case& one) {
      one.trial = workload_->make_trial(*one.variant);
      one.result.work = one.trial->work();
      one.result.notes = one.trial->notes();
      if (const std::string summary = workload_->summary(); !summary.empty()) {
        one.result.notes.push_back(summary);
      }
      if (verified(one, "") && mode == Mode::verify) {
        finish(one, Status::passed, "");
      }
    });

    std::vector<Series> all_series;
    for_each_case("warming up", [&](Case& one) {
      one.timing =
          std::make_unique<CaseTiming>(*one.trial, one.variant->device, experiment_.timing);
      const auto guard = [this, &one](const std::function<void()>& work) {
        attempt(one, "timing", work);
      };
      for (Series& series : one.timing->warm_up(one.result.id, guard)) {
        all_series.push_back(std::move(series));
      }
    });
    run_interleaved(all_series, experiment_.timing.repetitions);

    for_each_case("verifying again", [&](Case& one) {
      if (verified(one, "after timing, ")) {
        if (point_.first_of_input) {
          add_pictures(one);
        }
        one.timing->finish(one.result);
        finish(one, Status::passed, "");
      }
    });
  }

 private:
  void load() {
    std::vector<std::string> ids;
    for (const Case& one : cases_) {
      if (!one.finished) {
        ids.push_back(one.result.id);
      }
    }
    if (ids.empty()) {
      return;
    }
    announce(ids, "loading");
    try {
      workload_ = load_workload(experiment_, point_);
      const std::string hash = workload_->input_hash();
      for (Case& one : cases_) {
        one.result.input_hash = hash;
      }
    } catch (const std::exception&) {
      for (Case& one : cases_) {
        if (!one.finished) {
          record_exception(one.result, Status::missing);
          report(one);
        }
      }
    }
  }

  bool verified(Case& one, const std::string& when) {
    const Verdict verdict = verify(*one.trial, one.variant->device, one.variant->check);
    keep_worst(one.variant->check, one.result.metrics, verdict.metrics);
    if (verdict.step_metrics.size() > 1) {
      one.result.step_metrics = verdict.step_metrics;
    }
    one.result.distributions = one.trial->distributions();
    if (verdict.fault) {
      add_pictures(one);
      finish(one, Status::wrong, when + *verdict.fault);
    }
    return !verdict.fault;
  }

  void add_pictures(Case& one) {
    if (!experiment_.pictures) {
      return;
    }
    for (const Picture& picture : one.trial->pictures()) {
      const std::string key = Hasher().add(picture.png).hex();
      one.result.pictures.push_back({picture.caption, key});
      pictures_[key] = io::to_base64(picture.png);
    }
  }

  template <typename Step>
  void for_each_case(const char* activity, const Step& step) {
    for (Case& one : cases_) {
      attempt(one, activity, [&] { step(one); });
      // No series is running now, so a finished case can give its memory to the others.
      if (one.finished) {
        one.timing.reset();
        one.trial.reset();
      }
    }
  }

  void attempt(Case& one, const char* activity, const std::function<void()>& work) {
    if (one.finished || context_lost_) {
      return;
    }
    announce({one.result.id}, activity);
    const bool on_gpu = one.variant->device == Device::gpu;
    try {
      const Range range(one.result.id.c_str());
      work();
    } catch (const std::exception&) {
      record_exception(one.result, on_gpu && gpu_required() ? Status::missing : Status::skipped);
      report(one);
      context_lost_ = on_gpu && gpu::context_lost();
    }
  }

  /// Telling wakes the supervisor, which competes with a timed CPU case, so it is done rarely.
  void announce(const std::vector<std::string>& ids, const std::string& activity) {
    if (ids != announced_ids_ || activity != announced_activity_ ||
        since_announced_.seconds() > experiment_.timing.timeout_seconds / 10) {
      observer_.working_on(ids, activity);
      announced_ids_ = ids;
      announced_activity_ = activity;
      since_announced_ = {};
    }
  }

  void finish(Case& one, Status status, const std::string& message) {
    one.result.status = status;
    one.result.message = message;
    report(one);
  }

  void report(Case& one) {
    one.finished = true;
    observer_.finished(one.result, std::exchange(pictures_, {}));
  }

  const Experiment& experiment_;
  const Point& point_;
  const PointObserver& observer_;
  std::unique_ptr<Workload> workload_;  // Before the cases, whose trials refer to it.
  std::list<Case> cases_;
  PictureStore pictures_;
  bool context_lost_ = false;
  std::vector<std::string> announced_ids_;
  std::string announced_activity_;
  WallClock since_announced_;
};

}  // namespace

CaseResult describe_case(const Experiment& experiment, const Point& point,
                         const VariantSpec& variant) {
  CaseResult result;
  result.id = case_id(experiment, point, variant);
  result.point = point.label;
  result.input = point.input;
  result.place = point.place;
  result.parameters = point.job.parameters;
  result.variant = variant.name;
  result.kind = variant.kind;
  result.device = variant.device;
  result.check = variant.check;
  // Sorted keys, so that the order in which a file lists its parameters makes no difference.
  const nlohmann::json sorted = point.job.parameters;
  result.case_hash = Hasher()
                         .add(io::dump_json({experiment.header.algorithm, variant.name, point.input,
                                             point.job.seed, Json(sorted)}))
                         .hex();
  return result;
}

std::unique_ptr<Workload> load_workload(const Experiment& experiment, const Point& point) {
  Job job = point.job;
  if (!point.dataset.empty()) {
    job.path = find_in_dataset(point.dataset, job.path);
  }
  return experiment.suite->load(job);
}

void run_point(const Experiment& experiment, const Point& point, Mode mode,
               const PointObserver& observer) {
  PointRun(experiment, point, observer).run(mode);
}

bool gpu_required() {
  const char* const variable = std::getenv("TWINBENCH_REQUIRE_GPU");
  const std::string_view value = variable == nullptr ? "" : variable;
  return !value.empty() && value != "0";
}

}  // namespace twinbench::bench
