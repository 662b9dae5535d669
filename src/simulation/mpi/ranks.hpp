// A simulation on many processes. Rank 0 works too, but also hands out the frames, counts, and has
// the files and the console. Every message of another rank answers one of rank 0's, but its first.
#pragma once

#include <functional>

#include "simulation/mpi/mpi.hpp"
#include "simulation/run/simulator.hpp"

namespace parifold {

// The other ranks, as rank 0 sees them. When this goes, so do they; if one has stalled, all are
// abandoned.
class OtherRanks {
 public:
  explicit OtherRanks(Mpi& mpi);
  ~OtherRanks();

  // Waits until all are ready. Throws if a rank has failed or has different settings.
  void help(Simulator& simulator, const SimulationOptions& options, const std::string& points);

 private:
  class Rank;
  Mpi& mpi_;
  std::vector<std::unique_ptr<Rank>> ranks_;
};

struct RankSetup {
  Decoder decoder;
  SimulationOptions options;
  // Describes the channel points. Any text will do if all ranks build it the same way.
  std::string points;
  // But for its noise.
  Channel channel;
};

// The main loop of every rank but 0. Any failure is reported to rank 0.
void work_for_rank_zero(const Mpi& mpi, const std::function<RankSetup()>& set_up);

}  // namespace parifold
