#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

namespace parifold {

// The processes that mpirun or srun has started. MPI is loaded only then, so no other run needs it,
// and one build serves both Open MPI and the libraries that share MPICH's binary interface.
class Mpi {
 public:
  // Null if this process is alone. Only the thread that calls this may use the result.
  static std::unique_ptr<Mpi> join();
  // Whether srun has started several tasks that know nothing of one another.
  static bool is_missed_by_slurm();
  Mpi(const Mpi&) = delete;
  Mpi& operator=(const Mpi&) = delete;
  // Waits for all the others, unless they were abandoned. The launcher then ends them.
  ~Mpi();
  void abandon() { is_abandoned_ = true; }
  bool is_abandoned() const { return is_abandoned_; }

  int rank() const { return rank_; }
  int size() const { return size_; }
  // The rank and the size, counting only the ranks on this host.
  std::size_t local_rank() const { return local_rank_; }
  std::size_t local_size() const { return local_size_; }

  void send(int to, const std::string& message) const;
  std::optional<std::string> try_to_receive(int from) const;
  // Sleeps, where MPI would keep a core busy.
  std::string receive(int from) const;

 private:
  struct Library;
  Mpi();
  void find_neighbours();

  std::unique_ptr<Library> library_;
  bool is_abandoned_ = false;
  int rank_ = 0;
  int size_ = 0;
  std::size_t local_rank_ = 0;
  std::size_t local_size_ = 0;
};

}  // namespace parifold
