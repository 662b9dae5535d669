// Encodes, packs and unpacks frames of bits, for both CUDA and OpenCL. An encoder is a program of
// sums (runtime/encoding/xor_program.hpp), on slices that lie [group][slice].
#include "backends/gpu/frames/frame_types.h"
#include "core/group.h"
#include "stages/observables.h"

// A work-item's share: one of `parts` of a run of frames.
struct Share {
  uint part;
  uint first_frame;
  uint end_frame;
  // Where its group's slices start.
  ulong at;
};

COMMON struct Share share_of(const struct LaunchFacts is, uint parts, uint frames) {
  const uint item = (uint)get_global_id(0);
  const uint first = item / parts * frames;
  const struct Share share = {item % parts, first, min(first + frames, is.frames),
                              (ulong)(first / GROUP_FRAMES) * is.slices};
  return share;
}

// Makes the first slices from packed frames. A part is a byte.
KERNEL void slice_bits(const struct LaunchFacts is, GLOBAL const uchar* packed,
                       GLOBAL uint* slices) {
  const uint bytes = (is.count + 7) / 8;
  const struct Share own = share_of(is, bytes, GROUP_FRAMES);
  if (own.first_frame >= is.frames) return;
  packed += is.offsets[0];
  uint eight[8] = {0};
  for (uint frame = own.first_frame; frame < own.end_frame; ++frame) {
    const uint byte = packed[(ulong)frame * bytes + own.part];
    UNROLLED for (uint i = 0; i < 8; ++i) eight[i] |= (byte >> (7 - i) & 1) << frame % GROUP_FRAMES;
  }
  UNROLLED for (uint i = 0; i < 8; ++i) slices[own.at + 8 * own.part + i] = eight[i];
}

// A part is a row.
KERNEL void add_up(const struct LaunchFacts is, GLOBAL uint* slices,
                   GLOBAL const struct XorRow* rows, GLOBAL const uint* terms) {
  const struct Share own = share_of(is, is.count, GROUP_FRAMES);
  if (own.first_frame >= is.frames) return;
  const struct XorRow row = rows[is.first + own.part];
  GLOBAL const uint* const from = slices + own.at + row.offset;
  uint sum = row.terms == 0 ? -row.offset : 0;
  for (uint i = 0; i < row.terms; ++i) sum ^= from[terms[row.first_term + i]];
  slices[own.at + row.target] = sum;
}

// The slices of a run of the bits that `places` lists. Those past the end are 0.
COMMON void gather(const struct LaunchFacts is, GLOBAL const uint* slices,
                   GLOBAL const uint* places, uint first, uint count, uint* gathered) {
  UNROLLED for (uint i = 0; i < count; ++i) {
    gathered[i] = first + i < is.count ? slices[places[first + i]] : 0;
  }
}

COMMON uint bit_of(uint slice, uint frame) { return slice >> frame % GROUP_FRAMES & 1; }

COMMON uint byte_of(const uint* eight, uint frame) {
  uint byte = 0;
  UNROLLED for (uint i = 0; i < 8; ++i) byte = 2 * byte + bit_of(eight[i], frame);
  return byte;
}

// A part is a byte.
KERNEL void pack_bits(const struct LaunchFacts is, GLOBAL const uint* slices,
                      GLOBAL const uint* places, GLOBAL uchar* packed) {
  const uint bytes = (is.count + 7) / 8;
  const struct Share own = share_of(is, bytes, GROUP_FRAMES);
  if (own.first_frame >= is.frames) return;
  packed += is.offsets[2];
  uint eight[8];
  gather(is, slices + own.at, places, 8 * own.part, 8, eight);
  for (uint frame = own.first_frame; frame < own.end_frame; ++frame)
    packed[(ulong)frame * bytes + own.part] = (uchar)byte_of(eight, frame);
}

// From a byte for each bit. A part is a packed byte.
KERNEL void pack_bytes(const struct LaunchFacts is, GLOBAL const uchar* bytes,
                       GLOBAL uchar* packed) {
  const struct Share own = share_of(is, (is.count + 7) / 8, 1);
  if (own.first_frame >= is.frames) return;
  bytes += is.offsets[0] + (ulong)own.first_frame * is.count;
  uint byte = 0;
  UNROLLED for (uint i = 0; i < 8; ++i) {
    byte = 2 * byte + (8 * own.part + i < is.count && bytes[8 * own.part + i] != 0 ? 1 : 0);
  }
  packed[is.offsets[1] + get_global_id(0)] = (uchar)byte;
}

// The other way.
KERNEL void unpack_bytes(const struct LaunchFacts is, GLOBAL const uchar* packed,
                         GLOBAL uchar* bytes) {
  const struct Share own = share_of(is, (is.count + 7) / 8, 1);
  if (own.first_frame >= is.frames) return;
  const ulong byte = packed[is.offsets[0] + get_global_id(0)];
  bytes += is.offsets[1] + (ulong)own.first_frame * is.count + 8 * own.part;
  const uint count = min(is.count - 8 * own.part, 8U);
  if (count == 8 && (size_t)bytes % 8 == 0) {
    *(GLOBAL ulong*)bytes = byte * 0x8040201008040201UL >> 7 & 0x0101010101010101UL;
    return;
  }
  for (uint i = 0; i < count; ++i) bytes[i] = (uchar)(byte >> (7 - i) & 1);
}

// A part is a byte of a frame's observables.
KERNEL void find_observables(const struct LaunchFacts is, GLOBAL const uchar* faults,
                             GLOBAL const uchar* flips, GLOBAL uchar* observables) {
  const struct Share own = share_of(is, is.count, 1);
  if (own.first_frame >= is.frames) return;
  observables[is.offsets[2] + get_global_id(0)] =
      observables_of(faults + is.offsets[0] + (ulong)own.first_frame * is.sent, is.sent, flips,
                     is.count, own.part);
}

// From packed frames. A part is a symbol.
KERNEL void map_symbols(const struct LaunchFacts is, GLOBAL const uchar* packed,
                        GLOBAL const struct SignalPoint* points, GLOBAL uchar* symbols) {
  const struct Share own = share_of(is, is.count, 1);
  if (own.first_frame >= is.frames) return;
  ((GLOBAL struct SignalPoint*)(symbols + is.offsets[2]))[get_global_id(0)] = mapped_symbol(
      is.mapping, points, packed + (ulong)own.first_frame * ((is.sent + 7) / 8), is.sent, own.part);
}
