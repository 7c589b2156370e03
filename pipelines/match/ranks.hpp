#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>

#include "algorithms/common/stream.hpp"
#include "pipelines/match/message.hpp"

namespace twinbench::pipelines {

/// A rank that is ahead may ask about the next phase; it is answered when the first rank gets
/// there.
enum class Phase : std::uint8_t { features, pairs };

/// The processes of one mpirun. The first owns the database and hands out work to all, itself
/// included. If one fails, mpirun ends the others.
class Ranks {
 public:
  using Answer = std::function<Message(const Message& question)>;

  Ranks() = default;
  virtual ~Ranks() = default;
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// Among the ranks on the same host.
  [[nodiscard]] virtual int local_rank() const = 0;
  [[nodiscard]] virtual int local_size() const = 0;

  /// Waits for the first rank's answer. `question` is not empty. Any thread may call this.
  virtual Message ask(Phase phase, const Message& question) = 0;
  /// This rank has no more questions in the phase.
  virtual void leave(Phase phase) = 0;
  /// On the first rank: answers until all others have left.
  virtual void serve(Phase phase, const Answer& answer, const std::stop_token& stop) = 0;
};

/// Null unless mpirun started this process with others. Shares the host's cores among its ranks.
/// Throws Missing without Open MPI.
std::unique_ptr<Ranks> join_ranks();

// The following take null for a lone process.

/// Does the first rank's own share of a phase, and answers the others meanwhile.
void work_and_serve(Ranks* ranks, Phase phase, const std::function<void()>& work,
                    const Ranks::Answer& answer);

/// A host's ranks take its GPUs in turn. The calling thread stays with that GPU.
OwnedStream stream_of_rank(const Ranks* ranks, Device device);

inline int ranks_on_this_host(const Ranks* ranks) {
  return ranks == nullptr ? 1 : ranks->local_size();
}

}  // namespace twinbench::pipelines
