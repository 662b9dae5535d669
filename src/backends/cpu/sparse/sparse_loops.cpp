// Belief propagation, written once for both arithmetics and both layouts.
#include "backends/cpu/sparse/sparse_loops.hpp"

#include <algorithm>

#include "plan/relay/relay.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/sparse/sparse_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "backends/cpu/sparse/fixed_point-inl.hpp"
#include "backends/cpu/sparse/floating_point-inl.hpp"
#include "backends/cpu/sparse/layouts-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace parifold::cpu::HWY_NAMESPACE {
namespace {

template <class Arithmetic, class Layout, class Rule, bool kLayered>
class SparseCheckUpdater {
  using T = typename Arithmetic::T;
  using Vector = typename Arithmetic::Vector;
  using Linked = typename Layout::Linked;
  static constexpr std::size_t kLanes = Arithmetic::kLanes;
  static constexpr std::size_t kMembers = Layout::kMembers;

 public:
  SparseCheckUpdater(const LdpcPlan& plan, const LaneState<T>& state)
      : fresh_(Arithmetic::mask_of(state.fresh)),
        correction_(plan.rules),
        state_(state),
        links_(plan.checks.links.data()) {}

  HWY_INLINE void update(const NodeGroup group, std::size_t group_index) const {
    if (group.degree == 0) return;
    const Linked posteriors(state_.posteriors, links_ + group.first_link,
                            std::size_t{group.degree} * group.count, state_.gathered);
    std::size_t member = 0;
    for (; member + Layout::kAtOnce * kMembers <= group.count;
         member += Layout::kAtOnce * kMembers) {
      CheckRun<Layout::kAtOnce>(*this, posteriors, group, member, kMembers).update(group_index);
    }
    for (; member < group.count; member += kMembers) {
      CheckRun<1>(*this, posteriors, group, member, std::min(kMembers, group.count - member))
          .update(group_index);
    }
    if (kLayered) posteriors.write_back();
  }

 private:
  // kVectors vectors of checks, which go through their edges in step.
  template <std::size_t kVectors>
  class CheckRun {
   public:
    HWY_INLINE CheckRun(const SparseCheckUpdater& updater, const Linked& posteriors,
                        NodeGroup group, std::size_t first_member, std::size_t members)
        : updater_(updater),
          posteriors_(posteriors),
          group_(group),
          first_member_(first_member),
          members_(members) {}

    HWY_INLINE void update(std::size_t group_index) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < kVectors; ++i) {
        signs_[i] =
            Arithmetic::signs_of(Layout::syndrome(updater_.state_.syndromes, group_index,
                                                  group_.first_node, first_member_ + i * kMembers));
      }
      const std::size_t last = group_.degree - 1;
      absorb<Place::first>(0);
      if (HWY_UNLIKELY(last == 0)) {
#pragma GCC unroll 4
        for (std::size_t i = 0; i < kVectors; ++i) send(0, i, Arithmetic::certain());
        return;
      }
      for (std::size_t j = 1; j < last; ++j) absorb<Place::middle>(j);
      absorb<Place::last>(last);
#pragma GCC unroll 4
      for (std::size_t i = 0; i < kVectors; ++i)
        rules_[i].finish(updater_.correction_, group_.degree);
      emit<Place::last>(last);
      for (std::size_t j = last - 1; j > 0; --j) emit<Place::middle>(j);
      emit<Place::first>(0);
    }

   private:
    HWY_INLINE std::size_t position(std::size_t j, std::size_t i) const {
      return j * group_.count + first_member_ + i * kMembers;
    }
    // The incoming message, and after it the rule's note.
    HWY_INLINE T* scratch(std::size_t j, std::size_t i) const {
      return updater_.state_.scratch + (j * kVectors + i) * 2 * kLanes;
    }
    HWY_INLINE Vector incoming(std::size_t j, std::size_t i) const {
      return hn::Load(Arithmetic::kTag, scratch(j, i));
    }

    template <Place kPlace>
    HWY_INLINE void absorb(std::size_t j) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < kVectors; ++i) {
        const Vector old =
            Layout::load(updater_.state_.messages, group_.first_link + position(j, i));
        const Vector message = Arithmetic::subtract(posteriors_.get(position(j, i)),
                                                    hn::IfThenZeroElse(updater_.fresh_, old));
        hn::Store(message, Arithmetic::kTag, scratch(j, i));
        signs_[i] = hn::Xor(signs_[i], message);
        rules_[i].template absorb<kPlace>(Arithmetic::magnitude(message), scratch(j, i) + kLanes);
      }
    }

    template <Place kPlace>
    HWY_INLINE void emit(std::size_t j) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < kVectors; ++i) {
        const Vector magnitude = Arithmetic::magnitude(incoming(j, i));
        send(j, i, rules_[i].template emit<kPlace>(magnitude, scratch(j, i) + kLanes));
      }
    }

    HWY_INLINE void send(std::size_t j, std::size_t i, Vector size) const {
      const Vector before = incoming(j, i);
      Vector message = Arithmetic::with_sign(size, hn::Xor(signs_[i], before));
      if (kLayered) {
        const Vector posterior = Arithmetic::add(before, message);
        posteriors_.set(posterior, position(j, i), members_);
        message = Arithmetic::as_added(message, before, posterior);
      }
      Layout::store(message, updater_.state_.messages, group_.first_link + position(j, i),
                    members_);
    }

    std::array<Rule, kVectors> rules_;
    std::array<Vector, kVectors> signs_;
    const SparseCheckUpdater& updater_;
    Linked posteriors_;
    NodeGroup group_;
    std::size_t first_member_;
    std::size_t members_;
  };

  typename Arithmetic::Mask fresh_;
  typename Arithmetic::Correction correction_;
  LaneState<T> state_;
  const std::uint32_t* links_;
};

template <class Arithmetic, class Layout>
struct Kernels {
  using T = typename Arithmetic::T;
  using Vector = typename Arithmetic::Vector;
  using Linked = typename Layout::Linked;

  template <class Rule, bool kLayered>
  static HWY_NOINLINE void update_checks(const LdpcPlan& plan, const LaneState<T>& state) {
    const SparseCheckUpdater<Arithmetic, Layout, Rule, kLayered> updater(plan, state);
    std::size_t index = 0;
    for (const NodeGroup& group : plan.checks.groups) updater.update(group, index++);
  }

  static HWY_NOINLINE void update_variables(const NodeTable& variables, const LaneState<T> state) {
    for (const NodeGroup group : variables.groups) {
      const Linked priors(state.priors, &variables.nodes[group.first_node], group.count,
                          state.scratch);
      const Linked messages(state.messages, &variables.links[group.first_link],
                            std::size_t{group.degree} * group.count, state.gathered);
      const Linked posteriors = priors.in(state.posteriors);
      for (std::size_t member = 0; member < group.count; member += Layout::kMembers) {
        Vector sum = priors.get(member);
        for (std::size_t j = 0; j < group.degree; ++j) {
          sum = Arithmetic::add(sum, messages.get(j * group.count + member));
        }
        posteriors.set(sum, member, Layout::kMembers);
      }
      posteriors.write_back();
    }
  }

  template <class Rule>
  static void iterate_with(const LdpcPlan& plan, const LaneState<T>& state) {
    if (plan.rules.flooding) {
      update_checks<Rule, false>(plan, state);
      update_variables(plan.variables, state);
    } else {
      update_checks<Rule, true>(plan, state);
    }
  }

  static void iterate(const LdpcPlan& plan, const LaneState<T>& state) {
    if (plan.rules.check_rule == CheckRule::min_sum) {
      iterate_with<VectorMinSum<Arithmetic, false>>(plan, state);
    } else if (plan.rules.check_rule == CheckRule::adaptive_min_sum) {
      iterate_with<VectorMinSum<Arithmetic, true>>(plan, state);
    } else {
      iterate_with<typename Arithmetic::SumProduct>(plan, state);
    }
  }

  static LaneCounts count_unsatisfied(const LdpcPlan& plan, const LaneState<T>& state,
                                      std::uint32_t wanted, std::uint32_t exact) {
    LaneCounts counts{};
    for (std::size_t index = 0; wanted != 0 && index < plan.checks.groups.size(); ++index) {
      const NodeGroup group = plan.checks.groups[index];
      const Linked posteriors(state.posteriors, &plan.checks.links[group.first_link],
                              std::size_t{group.degree} * group.count, state.gathered);
      for (std::size_t member = 0; member < group.count; member += Layout::kMembers) {
        Vector sign = hn::Zero(Arithmetic::kTag);
        auto undecided = hn::FirstN(Arithmetic::kTag, 0);
        for (std::size_t j = 0; j < group.degree; ++j) {
          const Vector posterior = posteriors.get(j * group.count + member);
          sign = hn::Xor(sign, posterior);
          undecided = hn::Or(undecided, hn::Eq(posterior, hn::Zero(Arithmetic::kTag)));
        }
        const std::uint64_t odd =
            Arithmetic::lanes_in(Arithmetic::has_sign_bit(sign)) ^
            Layout::syndrome(state.syndromes, index, group.first_node, member);
        const std::size_t members = std::min(Layout::kMembers, group.count - member);
        const auto failed = static_cast<std::uint32_t>(odd | Arithmetic::lanes_in(undecided));
        wanted &= exact | ~Layout::count(failed, members, wanted, counts);
      }
    }
    return counts;
  }
};

template <class Arithmetic, class T = typename Arithmetic::T>
void remember(const LaneState<T>& arrays, std::size_t count, std::uint32_t in_first_leg) {
  constexpr auto kTag = Arithmetic::kTag;
  const LaneState<T> state = arrays;
  const auto is_fresh = Arithmetic::mask_of(state.fresh);
  const auto is_first = Arithmetic::mask_of(in_first_leg);
  const auto is_new = hn::And(is_fresh, is_first);
  for (std::size_t i = 0; i < count; i += Arithmetic::kLanes) {
    const auto prior = hn::Load(kTag, state.priors + i);
    const auto posterior = hn::IfThenElse(is_new, prior, hn::Load(kTag, state.posteriors + i));
    const auto strength = hn::IfThenElse(is_first, Arithmetic::splat(kFirstLegsStrength),
                                         hn::Load(kTag, state.strengths + i));
    const auto bias = Arithmetic::between(
        prior, posterior, hn::IfThenZeroElse(hn::Eq(prior, hn::Zero(kTag)), strength));
    const auto change = Arithmetic::subtract(bias, hn::Load(kTag, state.biases + i));
    hn::Store(hn::IfThenElse(is_fresh, bias, Arithmetic::add(posterior, change)), kTag,
              state.posteriors + i);
    hn::Store(bias, kTag, state.biases + i);
  }
}

template <class Arithmetic>
LdpcKernels<typename Arithmetic::T> kernels_of() {
  using Frames = Kernels<Arithmetic, FramesInLanes<Arithmetic>>;
  using Checks = Kernels<Arithmetic, ChecksInLanes<Arithmetic>>;
  return {.lanes = Arithmetic::kLanes,
          .frames_in_lanes = {Frames::iterate, Frames::count_unsatisfied},
          .checks_in_lanes = {Checks::iterate, Checks::count_unsatisfied},
          .remember = remember<Arithmetic>};
}

}  // namespace

TargetKernels target_kernels() {
  return {hwy::TargetName(HWY_TARGET), kernels_of<FixedPoint>(), kernels_of<FloatingPoint>()};
}

}  // namespace parifold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace parifold::cpu {

HWY_EXPORT(target_kernels);

TargetKernels ldpc_kernels() { return HWY_DYNAMIC_DISPATCH(target_kernels)(); }

}  // namespace parifold::cpu
#endif
