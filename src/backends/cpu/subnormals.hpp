#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace parifold::cpu {

// A product of many probabilities underflows, and x86 takes up to a hundred cycles for a subnormal.
class WithoutSubnormals {
#ifdef __x86_64__
 public:
  WithoutSubnormals() { _mm_setcsr(before_ | _MM_FLUSH_ZERO_ON); }
  WithoutSubnormals(const WithoutSubnormals&) = delete;
  WithoutSubnormals& operator=(const WithoutSubnormals&) = delete;
  ~WithoutSubnormals() { _mm_setcsr(before_); }

 private:
  unsigned before_ = _mm_getcsr();
#endif
};

}  // namespace parifold::cpu
