// plan/ldpc/tie_break.hpp, after the schedule.

INLINE bool is_due(global const struct StreamedSlot* slot, uint flags) {
  return (flags & ACTIVE) && is_due_for_a_tie_search(slot->iterations);
}

// Where the posterior of a check's edge `j` is.
INLINE size_t place_at(const struct StreamedFacts is, global const uint* links, NodeGroup group,
                       uint member, uint j, uint slot) {
  return (size_t)links[group.first_link + j * group.count + member] * is.slots + slot;
}

// Each slot has as many work-items.
kernel void find_odd_checks(const struct StreamedFacts is, global const NodeGroup* groups,
                            uint group_count, global const uint* links,
                            global const Value* posteriors, global const uchar* syndromes,
                            global const uchar* flags, global struct StreamedSlot* slots) {
  const uint workers = get_global_size(0) / is.open_slots;
  const uint slot = get_global_id(0) / workers;
  if (slot >= is.open_slots || !is_due(slots + slot, flags[slot])) return;
  volatile global uint* const found = &slots[slot].odd_checks;
  for (uint index = get_global_id(0) % workers;
       index < group_count * GROUP_SIZE && *found <= MOST_ODD_CHECKS; index += workers) {
    const NodeGroup group = groups[index / GROUP_SIZE];
    const uint member = index % GROUP_SIZE;
    if (member >= group.count) continue;
    bool odd = syndromes && syndromes[(size_t)(group.first_node + member) * is.slots + slot];
    for (uint j = 0; j < group.degree; ++j)
      odd ^= load_value(posteriors, place_at(is, links, group, member, j, slot)) < 0;
    if (!odd) continue;
    atomic_min(&slots[slot].first_odd_check, index);
    atomic_inc(found);
  }
}

// A work-item for each slot.
kernel void turn_decisions(const struct StreamedFacts is, global const NodeGroup* groups,
                           global const uint* links, global Value* posteriors,
                           global const uchar* flags, global struct StreamedSlot* slots) {
  const uint slot = get_global_id(0);
  if (slot >= is.open_slots || !is_due(slots + slot, flags[slot])) return;
  const uint was_stuck = slots[slot].was_stuck;
  slots[slot].was_stuck = is_stuck(slots[slot].odd_checks);
  if (!was_stuck || !slots[slot].was_stuck) return;
  const uint index = slots[slot].first_odd_check;
  const NodeGroup group = groups[index / GROUP_SIZE];
  size_t weakest = 0;
  float least = SURE_SIZE;
  for (uint j = 0; j < group.degree; ++j) {
    const size_t place = place_at(is, links, group, index % GROUP_SIZE, j, slot);
    const float size = fabs(load_value(posteriors, place));
    if (size < least) weakest = place;
    if (size < least) least = size;
  }
  if (least == 0 || least == SURE_SIZE) return;
  store_value(posteriors, weakest, copysign(TURNED_SIZE, -load_value(posteriors, weakest)));
  slots[slot].has_guessed = 1;
}
