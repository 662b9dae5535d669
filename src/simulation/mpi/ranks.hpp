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

  // Waits until all are ready. It throws what any has thrown, or if its settings are others.
  void help(Simulator& simulator, const SimulationOptions& options, const std::string& points);

 private:
  class Rank;
  Mpi& mpi_;
  std::vector<std::unique_ptr<Rank>> ranks_;
};

struct RankSetup {
  Decoder decoder;
  SimulationOptions options;
  // In any words that all ranks use alike.
  std::string points;
};

// The whole life of a rank other than 0, which is told of any failure.
void work_for_rank_zero(const Mpi& mpi, const std::function<RankSetup()>& set_up);

}  // namespace parifold
