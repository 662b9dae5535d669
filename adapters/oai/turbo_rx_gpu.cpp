#include "turbo_rx_gpu.h"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "core/bits.hpp"
#include "parifold/parifold.hpp"
#include "runtime/decoder_access.hpp"

namespace {

using namespace parifold;

constexpr unsigned char kFailed = 5;
constexpr unsigned char kError = 255;

class Adapter {
 public:
  Decoder& decoder(int iterations) {
    return decoders_
        .try_emplace(iterations, code(40, CRC8, 0), DecoderOptions{.iterations = iterations})
        .first->second;
  }

  void decode(std::span<short* const> inputs, unsigned char* const* outputs, unsigned n,
              int iterations, unsigned crc_type, const unsigned char* fillers,
              unsigned char* results) {
    jobs_.clear();
    messages_.resize(inputs.size() * (n / 8));
    outcomes_.resize(inputs.size());
    for (std::size_t j = 0; j < inputs.size(); ++j) {
      if (inputs[j] == nullptr || outputs[j] == nullptr)
        throw InputError("a block's pointer is null");
      // The original ignores the counts for the other CRCs, so its callers may pass anything.
      const Code& block = code(n, crc_type, crc_type == CRC24_A ? fillers[j == 0 ? 0 : 1] : 0);
      jobs_.push_back({block,
                       {.llrs = std::span(inputs[j], block.sent()), .positive_is_one = true},
                       {.bits = {&messages_[j * (n / 8)], packed_bytes(block.k())},
                        .outcomes = {&outcomes_[j], 1}}});
    }
    // Silence of zeros and ones is a block that fails here, not a mistake.
    DecoderAccess::decode_jobs_unchecked(decoder(iterations), jobs_);

    for (std::size_t j = 0; j < inputs.size(); ++j) {
      // A message has no fillers, and the caller expects them.
      const std::size_t zeros = n - jobs_[j].code.k();
      const std::uint8_t* const message = jobs_[j].output.bits.data();
      if (zeros == 0) {
        std::copy_n(message, n / 8, outputs[j]);
      } else {
        pack_bits(outputs[j], n,
                  [&](std::size_t i) { return i >= zeros && get_bit(message, i - zeros); });
      }
      results[j] = outcomes_[j].ok
                       ? static_cast<unsigned char>(std::min(outcomes_[j].iterations - 1, 4U))
                       : kFailed;
    }
  }

 private:
  const Code& code(unsigned n, unsigned crc_type, unsigned fillers) {
    const std::tuple key(n, crc_type, fillers);
    if (const auto known = codes_.find(key); known != codes_.end()) return known->second;
    constexpr std::array kCrcNames = {"24a", "24b", "16", "8"};
    const std::string name = "lte-turbo:k=" + std::to_string(n) + ",crc=" + kCrcNames.at(crc_type) +
                             ",fillers=" + std::to_string(fillers);
    return codes_.emplace(key, Code::parse(name)).first->second;
  }

  std::map<std::tuple<unsigned, unsigned, unsigned>, Code> codes_;
  // By their iterations.
  std::map<int, Decoder> decoders_;
  std::vector<Job> jobs_;
  std::vector<std::uint8_t> messages_;
  std::vector<Outcome> outcomes_;
};

// Calls take turns, as each has the whole device. Returns false if `work` throws.
template <class Work>
bool with_adapter(Work work) noexcept {
  static std::mutex mutex;
  try {
    // Never destroyed: its threads cannot be joined while Windows unloads a DLL.
    static Adapter& adapter = *new Adapter;
    const std::lock_guard lock(mutex);
    work(adapter);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

void init_alloc() {
  with_adapter([](Adapter& adapter) { adapter.decoder(8); });
}

void free_ptr() {
  with_adapter([](Adapter& adapter) { adapter = {}; });
}

unsigned char phy_threegpplte_turbo_decoder_gpu(short** y, unsigned char** decoded_bytes,
                                                unsigned int codeword_num, unsigned short n,
                                                unsigned short /*f1*/, unsigned short /*f2*/,
                                                unsigned char max_iterations,
                                                unsigned char crc_type, unsigned char* f_tmp,
                                                unsigned char* ret) {
  if (codeword_num == 0) return 0;
  if (ret == nullptr) return kError;
  const auto decode = [&](Adapter& adapter) {
    adapter.decode({y, codeword_num}, decoded_bytes, n, max_iterations, crc_type, f_tmp, ret);
  };
  if (y == nullptr || decoded_bytes == nullptr || f_tmp == nullptr || !with_adapter(decode)) {
    std::fill_n(ret, codeword_num, kFailed);
    return kError;
  }
  return *std::max_element(ret, ret + codeword_num);
}
