// One iteration over all slots. It is also the stop test: if every check held and no decision
// changed from its start to its end, the decisions are a codeword.

// A check of at most this degree is held in registers; a larger one is read twice.
#define MOST_IN_REGISTERS 8

typedef struct {
  uint first_node;
  uint first_link;
  uint degree;
  uint count;
} NodeGroup;

#if COMPACT
typedef uint Messages;
INLINE float4 expanded(Messages bytes) {
  return from_byte((uint4)(bytes << 24, bytes << 16, bytes << 8, bytes));
}
INLINE Messages compressed(float4* size, uint4 sign) {
  const uint4 bytes = as_byte(size, sign);
  return bytes.x | bytes.y << 8 | bytes.z << 16 | bytes.w << 24;
}
#else
typedef float4 Messages;
INLINE float4 expanded(Messages messages) { return messages; }
INLINE Messages compressed(float4* size, uint4 sign) { return with_sign(*size, sign); }
#endif

// Neighbouring work-items have neighbouring bundles of one node.
typedef struct {
  uint bundles;
  uint bundle;
  uint worker;
  uint4 flags;
} Seat;

INLINE Seat seat_in(const struct StreamedFacts is, global const uchar4* flags) {
  const uint bundles = is.slots / BUNDLE_SLOTS;
  const uint own = get_global_id(0);
  const Seat seat = {bundles, own % bundles, own / bundles, convert_uint4(flags[own % bundles])};
  return seat;
}

INLINE size_t at(const Seat* seat, uint node) {
  return (size_t)node * seat->bundles + seat->bundle;
}

INLINE uint4 syndrome_signs(global const uchar4* syndromes, const Seat* seat, uint check) {
  return syndromes ? convert_uint4(syndromes[at(seat, check)]) << 31 : (uint4)0;
}

// In the top bits.
INLINE uint4 changed_or_open(float4 before, float4 after) {
  return (as_uint4(before) ^ as_uint4(after)) | as_uint4(fabs(after) <= LEAST_VALUE);
}

// All who write to a place write the same.
INLINE void report(global uchar* unsettled, const Seat* seat, uint4 marks) {
  unsettled += at(seat, get_group_id(0) % UNSETTLED_COPIES) * BUNDLE_SLOTS;
  if (marks.x & SIGN_BIT) unsettled[0] = 1;
  if (marks.y & SIGN_BIT) unsettled[1] = 1;
  if (marks.z & SIGN_BIT) unsettled[2] = 1;
  if (marks.w & SIGN_BIT) unsettled[3] = 1;
}

typedef struct {
  Seat seat;
  struct Rules rules;
  global const uint* links;
  global Value* posteriors;
  global Messages* messages;
  // Its edges are `stride` apart.
  uint first_edge;
  uint stride;
} Check;

INLINE float4 incoming_of(const Check* check, float4 posteriors, Messages messages) {
  return (check->seat.flags & FRESH) != 0 ? posteriors : posteriors - expanded(messages);
}

// The posterior gets the message as it was stored, so that the next visit takes out the same.
INLINE uint4 send(const Check* check, const Answers* answers, uint edge, uint variable,
                  float4 before, float4 incoming) {
  float4 size = size_for(answers, incoming);
  const uint4 sign = sign_for(answers, incoming);
  check->messages[at(&check->seat, edge)] = compressed(&size, sign);
  if (check->rules.flooding) return 0;
  const float4 after = incoming + with_sign(size, sign);
  store_bundle(check->posteriors, at(&check->seat, variable), after);
  return changed_or_open(before, after);
}

// Both return marks for the slots that they found unsettled. Past the degree, the last edge is
// loaded again, so that no load waits behind a branch.
INLINE uint4 update_in_registers(const Check* check, const uint capacity, uint degree,
                                 uint4 parity) {
  uint variables[MOST_IN_REGISTERS];
  float4 before[MOST_IN_REGISTERS];
  Messages messages[MOST_IN_REGISTERS];
#pragma unroll
  for (uint j = 0; j < capacity; ++j) {
    const uint edge = check->first_edge + min(j, degree - 1) * check->stride;
    variables[j] = check->links[edge];
    before[j] = load_bundle(check->posteriors, at(&check->seat, variables[j]));
    messages[j] = check->messages[at(&check->seat, edge)];
  }
  Totals totals = start_check(parity);
  float4 incoming[MOST_IN_REGISTERS];
#pragma unroll
  for (uint j = 0; j < capacity; ++j) {
    incoming[j] = j < degree ? incoming_of(check, before[j], messages[j]) : (float4)INFINITY;
    absorb(&totals, incoming[j]);
    parity ^= j < degree ? as_uint4(before[j]) : (uint4)0;
  }
  const Answers answers = finish_check(&totals, check->rules);
#pragma unroll
  for (uint j = 0; j < capacity; ++j) {
    if (j < degree)
      parity |= send(check, &answers, check->first_edge + j * check->stride, variables[j],
                     before[j], incoming[j]);
  }
  return parity;
}

INLINE uint4 update_in_two_passes(const Check* check, uint degree, uint4 parity) {
  Totals totals = start_check(parity);
  for (uint j = 0; j < degree; ++j) {
    const uint edge = check->first_edge + j * check->stride;
    const float4 before = load_bundle(check->posteriors, at(&check->seat, check->links[edge]));
    absorb(&totals, incoming_of(check, before, check->messages[at(&check->seat, edge)]));
    parity ^= as_uint4(before);
    if (j % 64 == 63) keep_in_range(&totals);
  }
  const Answers answers = finish_check(&totals, check->rules);
  // Backward, starting with what is most likely still in the cache.
  for (uint j = degree; j-- > 0;) {
    const uint edge = check->first_edge + j * check->stride;
    const uint variable = check->links[edge];
    const float4 before = load_bundle(check->posteriors, at(&check->seat, variable));
    parity |= send(check, &answers, edge, variable, before,
                   incoming_of(check, before, check->messages[at(&check->seat, edge)]));
  }
  return parity;
}

// A layer of low degrees has a kernel of its own, which needs fewer registers.
INLINE void update_layer(const uint capacity, const struct StreamedFacts is,
                         global const NodeGroup* groups, uint group_count, global const uint* links,
                         global Value* posteriors, global Messages* messages,
                         global const uchar4* syndromes, global const uchar4* flags,
                         global uchar* unsettled) {
  const Seat seat = seat_in(is, flags);
  if (seat.worker / GROUP_WORKERS >= group_count || all((seat.flags & ACTIVE) == 0)) return;
  const NodeGroup group = groups[seat.worker / GROUP_WORKERS];
  uint4 marks = 0;
#pragma unroll 1
  for (uint member = seat.worker % GROUP_WORKERS; member < group.count; member += GROUP_WORKERS) {
    const Check check = {
        seat, is.rules, links, posteriors, messages, group.first_link + member, group.count};
    const uint4 parity = syndrome_signs(syndromes, &seat, group.first_node + member);
    if (group.degree == 0) {
      marks |= parity;
    } else if (capacity < MOST_IN_REGISTERS || group.degree <= capacity) {
      marks |= update_in_registers(&check, capacity, group.degree, parity);
    } else {
      marks |= update_in_two_passes(&check, group.degree, parity);
    }
  }
  report(unsettled, &seat, marks);
}

#define LAYER_KERNEL(name, capacity)                                                           \
  kernel void name(const struct StreamedFacts is, global const NodeGroup* groups,              \
                   uint first_group, uint group_count, global const uint* links,               \
                   global Value* posteriors, global Messages* messages,                        \
                   global const uchar4* syndromes, global const uchar4* flags,                 \
                   global uchar* unsettled) {                                                  \
    update_layer(capacity, is, groups + first_group, group_count, links, posteriors, messages, \
                 syndromes, flags, unsettled);                                                 \
  }

LAYER_KERNEL(update_checks_up_to_4, 4)
LAYER_KERNEL(update_checks_up_to_6, 6)
LAYER_KERNEL(update_any_checks, MOST_IN_REGISTERS)

kernel void update_variables(const struct StreamedFacts is, global const NodeGroup* groups,
                             uint group_count, global const uint* nodes, global const uint* links,
                             global Value* posteriors, global const Value* priors,
                             global const Messages* messages, global const uchar4* flags,
                             global uchar* unsettled) {
  const Seat seat = seat_in(is, flags);
  if (seat.worker / GROUP_WORKERS >= group_count || all((seat.flags & ACTIVE) == 0)) return;
  const NodeGroup group = groups[seat.worker / GROUP_WORKERS];
  if (group.degree == 0) return;
  uint4 marks = 0;
  for (uint member = seat.worker % GROUP_WORKERS; member < group.count; member += GROUP_WORKERS) {
    const size_t place = at(&seat, nodes[group.first_node + member]);
    const float4 before = load_bundle(posteriors, place);
    float4 sum = load_bundle(priors, place);
    for (uint first = 0; first < group.degree; first += 3) {
      Messages three[3];
#pragma unroll
      for (uint i = 0; i < 3; ++i)
        three[i] =
            messages[at(&seat, links[group.first_link +
                                     min(first + i, group.degree - 1) * group.count + member])];
#pragma unroll
      for (uint i = 0; i < 3; ++i) sum += first + i < group.degree ? expanded(three[i]) : (float4)0;
    }
    store_bundle(posteriors, place, sum);
    marks |= changed_or_open(before, sum);
  }
  report(unsettled, &seat, marks);
}

// For the frames that have run out of iterations.
kernel void count_unsatisfied(const struct StreamedFacts is, global const NodeGroup* groups,
                              uint group_count, global const uint* links,
                              global const Value* posteriors, global const uchar4* syndromes,
                              global const uchar4* flags, global struct StreamedSlot* slots) {
  const Seat seat = seat_in(is, flags);
  const uint workers = get_global_size(0) / seat.bundles / GROUP_WORKERS;
  if (seat.worker / GROUP_WORKERS >= workers || all((seat.flags & LAST) == 0)) return;
  uint4 counts = 0;
  for (uint index = seat.worker / GROUP_WORKERS; index < group_count; index += workers) {
    const NodeGroup group = groups[index];
    for (uint member = seat.worker % GROUP_WORKERS; member < group.count; member += GROUP_WORKERS) {
      uint4 odd = syndrome_signs(syndromes, &seat, group.first_node + member);
      int4 undecided = 0;
#pragma unroll 3
      for (uint j = 0; j < group.degree; ++j) {
        const float4 values =
            load_bundle(posteriors, at(&seat, links[group.first_link + j * group.count + member]));
        odd ^= as_uint4(values);
        undecided |= values == 0;
      }
      counts += (odd | as_uint4(undecided)) >> 31;
    }
  }
  counts = (seat.flags & LAST) != 0 ? counts : 0;
  slots += seat.bundle * BUNDLE_SLOTS;
  if (counts.x != 0) atomic_add(&slots[0].unsatisfied, counts.x);
  if (counts.y != 0) atomic_add(&slots[1].unsatisfied, counts.y);
  if (counts.z != 0) atomic_add(&slots[2].unsatisfied, counts.z);
  if (counts.w != 0) atomic_add(&slots[3].unsatisfied, counts.w);
}
