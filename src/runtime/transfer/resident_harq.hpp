#pragma once

#include <array>
#include <memory>

#include "backends/gpu/accelerator.hpp"
#include "plan/round.hpp"

namespace parifold {

// A HARQ buffer's values in a GPU's memory.
class ResidentHarq : public HarqOnDevice {
 public:
  explicit ResidentHarq(std::shared_ptr<Accelerator> device);

  // Brings the job's buffer to `device`, which is active, from wherever it is. If it is there
  // already, it is copied in `queue`, which the job's work must follow.
  static ResidentHarq& adopt(const std::shared_ptr<Accelerator>& device, const BlockJob& job,
                             Queue queue);

  // From `frame` on.
  HarqArrays arrays(std::size_t frame) const;
  bool is_fresh() const { return fresh_; }
  // Says that the values are not final until `queue` gets to where it is now.
  void written_in(Queue queue);

  HarqValues download() const override;

 private:
  void fit(const BlockJob& job);
  std::size_t bytes() const;
  void wait() const;
  // Calls `visit` on each of the host's arrays, its twin on the device, and their length.
  template <class Visit>
  void for_each_array(HarqValues& host, Visit visit) const;

  std::shared_ptr<Accelerator> device_;
  std::array<std::shared_ptr<void>, 2> sides_;
  std::size_t bytes_in_a_side_ = 0;
  std::size_t frames_ = 0;
  // Of one frame.
  std::size_t variables_ = 0;
  std::size_t blocks_ = 0;
  // Of one block.
  std::size_t block_bytes_ = 0;
  bool fresh_ = true;
  // Null unless a call has run on the caller's stream.
  std::shared_ptr<Event> written_;
};

}  // namespace parifold
