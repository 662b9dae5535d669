// plan/ldpc/tie_break.hpp, after the schedule.
#include "backends/opencl/streamed/streamed_storage.cl"
#include "plan/ldpc/tie_search.h"

INLINE bool is_due(global const struct StreamedLane* lane, uint flags) {
  return (flags & ACTIVE) && is_due_for_a_tie_search(lane->iterations);
}

// Where the posterior of a check's edge `j` is.
INLINE size_t place_at(const struct StreamedFacts is, global const uint* links,
                       struct NodeGroup group, uint member, uint j, uint lane) {
  return (size_t)links[group.first_link + j * group.count + member] * is.lanes + lane;
}

// Each lane has as many work-items.
kernel void find_odd_checks(const struct StreamedFacts is, global const struct NodeGroup* groups,
                            uint group_count, global const uint* links,
                            global const Value* posteriors, global const uchar* syndromes,
                            global const uchar* flags, global struct StreamedLane* lanes) {
  const uint workers = get_global_size(0) / is.open_lanes;
  const uint lane = get_global_id(0) / workers;
  if (lane >= is.open_lanes || !is_due(lanes + lane, flags[lane])) return;
  volatile global uint* const found = &lanes[lane].odd_checks;
  for (uint index = get_global_id(0) % workers;
       index < group_count * GROUP_SIZE && *found <= MOST_ODD_CHECKS; index += workers) {
    const struct NodeGroup group = groups[index / GROUP_SIZE];
    const uint member = index % GROUP_SIZE;
    if (member >= group.count) continue;
    bool odd = syndromes && syndromes[(size_t)(group.first_node + member) * is.lanes + lane];
    for (uint j = 0; j < group.degree; ++j)
      odd ^= load_value(posteriors, place_at(is, links, group, member, j, lane)) < 0;
    if (!odd) continue;
    atomic_min(&lanes[lane].first_odd_check, index);
    atomic_inc(found);
  }
}

// A work-item for each lane.
kernel void turn_decisions(const struct StreamedFacts is, global const struct NodeGroup* groups,
                           global const uint* links, global Value* posteriors,
                           global const uchar* flags, global struct StreamedLane* lanes) {
  const uint lane = get_global_id(0);
  if (lane >= is.open_lanes || !is_due(lanes + lane, flags[lane])) return;
  const uint was_stuck = lanes[lane].was_stuck;
  lanes[lane].was_stuck = is_stuck(lanes[lane].odd_checks);
  if (!was_stuck || !lanes[lane].was_stuck) return;
  const uint index = lanes[lane].first_odd_check;
  const struct NodeGroup group = groups[index / GROUP_SIZE];
  size_t weakest = 0;
  float least = SURE_SIZE;
  for (uint j = 0; j < group.degree; ++j) {
    const size_t place = place_at(is, links, group, index % GROUP_SIZE, j, lane);
    const float size = fabs(load_value(posteriors, place));
    if (size < least) weakest = place;
    if (size < least) least = size;
  }
  if (least == 0 || least == SURE_SIZE) return;
  store_value(posteriors, weakest, copysign(TURNED_SIZE, -load_value(posteriors, weakest)));
  lanes[lane].has_guessed = 1;
}
