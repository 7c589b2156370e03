#include "bench/runner.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <ctime>
#include <map>

#include "bench/bandwidth.hpp"
#include "bench/embedded.hpp"
#include "bench/interruption.hpp"
#include "bench/machine.hpp"
#include "bench/worker_process.hpp"
#include "io/json_file.hpp"

namespace twinbench::bench {
namespace {

class Supervisor {
 public:
  Supervisor(const std::vector<Experiment>& experiments, const RunOptions& options)
      : experiments_(experiments), options_(options) {
    results_.started = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)));
    results_.commit = embedded::commit();
    results_.compiler = TWINBENCH_COMPILER;
    results_.shards = options.shards;
    for (const Experiment& experiment : experiments) {
      for (const Point& point : experiment.points) {
        for (const VariantSpec& variant : point.variants) {
          planned_[case_id(experiment, point, variant)] = {&experiment, &point, &variant};
        }
      }
    }
  }

  Results run() {
    const Interruption interruption;
    while (!Interruption::requested() && finished_.size() < planned_.size()) {
      supervise_one_worker();
    }
    return collect();
  }

 private:
  struct Planned {
    const Experiment* experiment;
    const Point* point;
    const VariantSpec* variant;
  };

  /// Runs in the worker, on a copy of this object as it was at the fork.
  void work(const WorkerProcess::Send& send) const {
    std::signal(SIGTERM, SIG_DFL);
    const auto tell = [&](const Json& message) { send(io::dump_json(message)); };
    if (results_.machine.key.empty()) {
      tell({{"machine", describe_machine()},
            {"bandwidth", options_.measure_copies ? measure_bandwidth() : Bandwidth()}});
    }
    const PointObserver observer{
        .working_on = [&](const auto& ids,
                          const auto& activity) { tell({{"ids", ids}, {"activity", activity}}); },
        .finished =
            [&](const auto& result, const auto& pictures) {
              tell({{"case", result}, {"pictures", pictures}});
            }};
    for (const Experiment& experiment : experiments_) {
      const Range range(experiment.header.name.c_str());
      for (Point point : experiment.points) {
        std::erase_if(point.variants, [&](const VariantSpec& variant) {
          return finished_.contains(case_id(experiment, point, variant));
        });
        run_point(experiment, point, options_.mode, observer);
        if (gpu::context_lost()) {
          return;
        }
      }
    }
  }

  void supervise_one_worker() {
    const std::size_t finished_before = finished_.size();
    blamed_.clear();
    WorkerProcess worker([this](const WorkerProcess::Send& send) { work(send); });
    const std::string cause = listen(worker);
    if (Interruption::requested()) {
      return;
    }
    for (const std::string& id : blamed_) {
      if (!finished_.contains(id)) {
        const Planned& planned = planned_.at(id);
        CaseResult result = describe_case(*planned.experiment, *planned.point, *planned.variant);
        result.message =
            fmt::format("while {}, {}", activity_, cause.empty() ? "the process exited" : cause);
        record(std::move(result));
      }
    }
    if (finished_.size() == finished_before) {
      throw std::runtime_error("the worker process could not run any case: " + cause);
    }
  }

  /// Until the worker ends or must be ended. Returns what went wrong with it, if anything did.
  std::string listen(WorkerProcess& worker) {
    WallClock silence;
    std::string line;
    while (!Interruption::requested()) {
      const WorkerProcess::Event event = worker.receive(line);
      if (event == WorkerProcess::Event::ended) {
        return worker.cause_of_death();
      }
      if (event == WorkerProcess::Event::line) {
        handle(Json::parse(line));
        silence = {};
      } else if (!blamed_.empty()) {
        const double timeout = planned_.at(blamed_.front()).experiment->timing.timeout_seconds;
        if (silence.seconds() > timeout) {
          return fmt::format("it was stopped after {:g} s (timeout_seconds)", timeout);
        }
      }
    }
    return "";
  }

  void handle(const Json& message) {
    if (message.contains("machine")) {
      message.at("machine").get_to(results_.machine);
      message.at("bandwidth").get_to(results_.bandwidth);
    } else if (message.contains("ids")) {
      message.at("ids").get_to(blamed_);
      message.at("activity").get_to(activity_);
      const Planned& planned = planned_.at(blamed_.front());
      options_.progress(fmt::format("{}/{}: {}", planned.experiment->header.name,
                                    planned.point->label, activity_),
                        finished_.size(), planned_.size());
    } else {
      results_.pictures.merge(message.at("pictures").get<PictureStore>());
      record(message.at("case").get<CaseResult>());
    }
  }

  void record(CaseResult result) {
    const Planned planned = planned_.at(result.id);
    std::string id = result.id;
    finished_.emplace(std::move(id), std::move(result));
    if (std::ranges::all_of(planned.point->variants, [&](const VariantSpec& variant) {
          return finished_.contains(case_id(*planned.experiment, *planned.point, variant));
        })) {
      checkpoint();
    }
  }

  /// Saving takes longer as results grow, so it is held to a tenth of the run's time.
  void checkpoint() {
    if (since_checkpoint_.seconds() >= 10 * checkpoint_seconds_) {
      const WallClock clock;
      options_.checkpoint(collect());
      checkpoint_seconds_ = clock.seconds();
      since_checkpoint_ = {};
    }
  }

  /// The finished cases, in the order of the experiment files.
  [[nodiscard]] Results collect() const {
    Results results = results_;
    results.interrupted = finished_.size() < planned_.size();
    for (const Experiment& experiment : experiments_) {
      ExperimentResult gathered = experiment.header;
      for (const Point& point : experiment.points) {
        for (const VariantSpec& variant : point.variants) {
          if (const auto found = finished_.find(case_id(experiment, point, variant));
              found != finished_.end()) {
            gathered.cases.push_back(found->second);
          }
        }
      }
      if (!gathered.cases.empty()) {
        results.experiments.push_back(std::move(gathered));
      }
    }
    return results;
  }

  const std::vector<Experiment>& experiments_;
  const RunOptions& options_;
  std::map<std::string, Planned> planned_;
  std::map<std::string, CaseResult> finished_;
  Results results_;  // All but the cases.
  std::vector<std::string> blamed_;
  std::string activity_;
  WallClock since_checkpoint_;
  double checkpoint_seconds_ = 0;
};

}  // namespace

Results run_experiments(const std::vector<Experiment>& experiments, const RunOptions& options) {
  return Supervisor(experiments, options).run();
}

}  // namespace twinbench::bench
