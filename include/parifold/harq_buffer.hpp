#pragma once

#include <memory>
#include <string>

namespace parifold {

struct HarqState;

/// The soft values of earlier transmissions of a code block or transport block, and the blocks that
/// have passed. The first transmission fixes the code and the number of frames; later ones may
/// change rv, g, e, qm and layers, and nothing else. A call that throws leaves the buffer as it
/// was. Any use of a buffer that is in a call in flight waits for that call.
class HarqBuffer {
 public:
  HarqBuffer();
  HarqBuffer(HarqBuffer&&) noexcept;
  HarqBuffer& operator=(HarqBuffer&&) noexcept;
  ~HarqBuffer();

  /// Makes it ready for new data, of any code. It keeps its memory.
  void clear();
  bool empty() const;

  /// As an .npz file, which `save` replaces in one step. It refuses to replace the file that was
  /// loaded if that has changed since, as another transmission would be lost.
  static HarqBuffer load(const std::string& path);
  /// As `load`, for a file that other threads or processes use too. They wait until this buffer is
  /// saved to it, or destroyed. If there is no such file yet, the buffer is empty.
  static HarqBuffer load_locked(const std::string& path);
  void save(const std::string& path) const;

 private:
  friend struct HarqAccess;
  std::unique_ptr<HarqState> state_;
};

}  // namespace parifold
