// Multidimensional reconciliation. The sender publishes the product of its bits, as a unit
// octonion, and its samples. The receiver correlates that with its own samples.

// The product of the octonion units i and j is plus or minus the unit i XOR j. The first 1, 2 or 4
// units multiply as reals, complex numbers or quaternions do.
COMMON int sign_of_product(uint i, uint j) {
  return (0xB2D8741EACC66A00UL >> (8 * i + j) & 1) != 0 ? -1 : 1;
}

COMMON int nearest_within(float value, float most) {
  return (int)(lesser(greater(value, -most), most) + (value < 0 ? -0.5f : 0.5f));
}

// The variables and leaves that are sent before any is repeated.
COMMON uint sent_once(GLOBAL const struct KeyFrame* frame) {
  return (frame->columns + frame->leaf_rows) * frame->z - frame->first_sent;
}

COMMON void rotate_in(uint dimensions, GLOBAL uchar* arena, GLOBAL const struct KeyFrame* frame,
                      const struct KeyView* view) {
  GLOBAL const short* const samples = (GLOBAL const short*)(arena + frame->samples);
  GLOBAL signed char* const rotations = (GLOBAL signed char*)(arena + frame->rotations);
  const uint bytes = sent_once(frame) / 8;
  const float gain = (float)ROTATION_UNIT / SAMPLE_UNIT / sqrt((float)dimensions);
  FOR_EACH_BELOW(item, frame->sample_count / 8) {
    const uint place = frame->first_sent / 8 + item % bytes;
    const uint byte =
        8 * place < view->variables ? view->bits[place] : view->checks[place - view->variables / 8];
    int eight[8];
    UNROLLED for (uint j = 0; j < 8; ++j) eight[j] = samples[8 * item + j];
    UNROLLED for (uint k = 0; k < 8; ++k) {
      int sum = 0;
      UNROLLED for (uint i = 0; i < dimensions; ++i) {
        const int bit = (int)(byte >> (7 - (k - k % dimensions + i)) & 1);
        sum += (1 - 2 * bit) * sign_of_product(i, k % dimensions ^ i) * eight[k ^ i];
      }
      rotations[8 * item + k] = (signed char)nearest_within((float)sum * gain, 127);
    }
  }
}

COMMON void correlate_in(uint dimensions, GLOBAL uchar* arena, GLOBAL const struct KeyFrame* frame,
                         const struct KeyView* view) {
  GLOBAL const short* const samples = (GLOBAL const short*)(arena + frame->samples);
  GLOBAL const signed char* const rotations = (GLOBAL const signed char*)(arena + frame->rotations);
  const uint bytes = sent_once(frame) / 8;
  const uint unsent = frame->first_sent / 8;
  const uint end = frame->sample_count / 8;
  const float gain = frame->llr / (ROTATION_UNIT * SAMPLE_UNIT) / sqrt((float)dimensions);
  FOR_EACH_BELOW(byte, unsent + bytes) {
    float llrs[8] = {0};
    for (uint item = byte < unsent ? end : byte - unsent; item < end; item += bytes) {
      UNROLLED for (uint i = 0; i < 8; ++i) {
        int sum = 0;
        UNROLLED for (uint j = 0; j < dimensions; ++j) {
          sum += sign_of_product(i % dimensions, j) * rotations[8 * item + (i ^ j)] *
                 samples[8 * item + i - i % dimensions + j];
        }
        llrs[i] += (float)sum * gain;
      }
    }
    // Real samples have outliers, so none may make its bit certain.
    const float most = 12;
    if (8 * byte < view->variables) {
      GLOBAL short* const posteriors = posteriors_of_byte(view, byte);
      UNROLLED for (uint i = 0; i < 8; ++i) {
        posteriors[i] = (short)nearest_within(llrs[i] * KEY_STEPS, most * KEY_STEPS);
      }
      continue;
    }
    UNROLLED for (uint i = 0; i < 8; ++i) {
      const float odds = exp_of_minus(lesser(fabs(llrs[i]), most));
      const float bias = (1 - odds) / (1 + odds) * (llrs[i] < 0 ? -1.0f : 1.0f) * KEY_CERTAIN;
      view->biases[8 * byte - view->variables + i] = (short)nearest_within(bias, KEY_CERTAIN);
    }
  }
}

COMMON void rotate_samples(GLOBAL uchar* arena, GLOBAL const struct KeyFrame* frame,
                           const struct KeyView* view) {
  if (frame->dimensions == 1) rotate_in(1, arena, frame, view);
  if (frame->dimensions == 2) rotate_in(2, arena, frame, view);
  if (frame->dimensions == 4) rotate_in(4, arena, frame, view);
  if (frame->dimensions == 8) rotate_in(8, arena, frame, view);
}

COMMON void correlate_samples(GLOBAL uchar* arena, GLOBAL const struct KeyFrame* frame,
                              const struct KeyView* view) {
  if (frame->dimensions == 1) correlate_in(1, arena, frame, view);
  if (frame->dimensions == 2) correlate_in(2, arena, frame, view);
  if (frame->dimensions == 4) correlate_in(4, arena, frame, view);
  if (frame->dimensions == 8) correlate_in(8, arena, frame, view);
}
