// The search for a frame's gain and noise: Newton's method on the likelihood of a sample of its
// symbols, in the logarithms of both. docs/algorithms/demapping.md explains its phases.
#pragma once

#include "stages/symbols/observations.h"

COMMON_BEGIN

// What a pass over the sample adds up. The first three phases use only the first three sums.
enum LevelSum {  // NOLINT(performance-enum-size)
  // Each axis that was observed counts as a half.
  SUM_OF_SYMBOLS,
  SUM_OF_LIKELIHOOD,
  // The likelihood's slopes, and what its curvature would be if the points were known.
  SUM_OF_GAIN_SLOPE,
  SUM_OF_NOISE_SLOPE,
  SUM_OF_GAIN_CURVATURE,
  // What not knowing them takes from the curvature.
  SUM_OF_GAIN_DOUBT,
  SUM_OF_NOISE_DOUBT,
  SUM_OF_JOINT_DOUBT,
  LEVEL_SUMS,
  SUM_OF_POWER = SUM_OF_LIKELIHOOD,
  SUM_OF_WEIGHTS = SUM_OF_GAIN_SLOPE
};

enum LevelPhase {  // NOLINT(performance-enum-size)
  // Whether the symbols fit the usual gain and the given noise.
  TESTING_WHAT_IS_GIVEN,
  // The mean logarithm of their power, which says what an outlier is, and then their mean power.
  FINDING_OUTLIERS,
  FINDING_POWER,
  FITTING_BOTH,
  FITTING_NOISE_AT_THE_USUAL_GAIN,
  LEVEL_FOUND
};

struct LevelSearch {
  uint phase;
  // It is the result in the end.
  struct SignalLevel trial;
  // Symbols of more power are left out.
  float most_power;
  // The mean of the given variances' inverses, and the least noise that a fit may reach.
  float mean_weight;
  float least_noise;
  // A fit's passes, its best trial so far with that one's likelihood, and the step taken from
  // there.
  uint passes;
  struct SignalLevel best;
  float best_likelihood;
  float gain_step;
  float noise_step;
  // The result of FITTING_BOTH.
  struct SignalLevel fitted;
  float fitted_likelihood;
};

#define MOST_LEVEL_PASSES 16

COMMON struct SignalLevel level_as_given(const struct DemapFacts* facts) {
  const struct SignalLevel level = {facts->usual_gain, 1};
  return level;
}

COMMON struct LevelSearch begin_level_search(const struct DemapFacts* facts) {
  struct LevelSearch search;
  search.phase = facts->variances != VARIANCE_UNKNOWN ? TESTING_WHAT_IS_GIVEN : FINDING_OUTLIERS;
  if (facts->is_gain_known != 0) search.phase = LEVEL_FOUND;
  search.trial = search.best = search.fitted = level_as_given(facts);
  search.most_power = INFINITY;
  search.mean_weight = search.least_noise = 1;
  search.passes = 0;
  search.best_likelihood = search.fitted_likelihood = search.gain_step = search.noise_step = 0;
  return search;
}

COMMON void end_level_search(struct LevelSearch* search, const struct SignalLevel level) {
  search->trial = level;
  search->phase = LEVEL_FOUND;
}

// Either slope may be up to 4 deviations from 0. Knowing the points bounds their variance.
COMMON bool fits_what_is_given(const float* sums) {
  const float gain = greater(sums[SUM_OF_GAIN_CURVATURE] - sums[SUM_OF_GAIN_DOUBT], 0);
  const float noise = greater(sums[SUM_OF_SYMBOLS] - sums[SUM_OF_NOISE_DOUBT], 0);
  return sums[SUM_OF_GAIN_SLOPE] * sums[SUM_OF_GAIN_SLOPE] <= 16 * gain &&
         sums[SUM_OF_NOISE_SLOPE] * sums[SUM_OF_NOISE_SLOPE] <= 16 * noise;
}

// What the code can just take at this gain.
COMMON float usual_noise_at(const struct DemapFacts* facts, const struct LevelSearch* search,
                            float gain) {
  return facts->usual_noise * gain * gain * search->mean_weight;
}

COMMON void start_fit(struct LevelSearch* search, uint phase, const struct SignalLevel start) {
  search->phase = phase;
  search->trial = start;
  search->passes = 0;
}

// Sets the step from the trial. Returns about how much more likelihood there is to gain.
COMMON float find_step(const struct DemapFacts* facts, struct LevelSearch* search,
                       const float* sums) {
  // Where a constellation is dense, its noise hardly shows. A weak pull toward the usual noise then
  // decides, as that is where the noise matters.
  const float pull = 0.5f;
  const float away = log(search->trial.noise / usual_noise_at(facts, search, search->trial.gain));
  const bool is_free = search->phase == FITTING_BOTH;
  const float gain_slope = is_free ? sums[SUM_OF_GAIN_SLOPE] + 2 * pull * away : 0;
  const float noise_slope = sums[SUM_OF_NOISE_SLOPE] - pull * away;
  const float known_gain = sums[SUM_OF_GAIN_CURVATURE];
  const float known_noise = sums[SUM_OF_NOISE_SLOPE] + sums[SUM_OF_SYMBOLS];
  float gain =
      greater(known_gain - sums[SUM_OF_GAIN_SLOPE] - sums[SUM_OF_GAIN_DOUBT], known_gain / 50);
  float noise = greater(known_noise - sums[SUM_OF_NOISE_DOUBT], known_noise / 200);
  gain += 4 * pull;
  noise += pull;
  const float most_joint = 0.95f * sqrt(gain) * sqrt(noise);
  const float observed_joint = sums[SUM_OF_GAIN_SLOPE] - sums[SUM_OF_JOINT_DOUBT] - 2 * pull;
  const float joint = is_free ? greater(-most_joint, lesser(observed_joint, most_joint)) : 0;
  const float free_step =
      (noise_slope - joint / gain * gain_slope) / (noise - joint / gain * joint);
  const float lowest = greater(log(search->least_noise / search->trial.noise), -2);
  search->noise_step = greater(lowest, lesser(free_step, 2));
  // The gain's own step is at most what a change of the noise can explain, or what it is sure of.
  const float shift = free_step == search->noise_step ? joint * free_step : 0;
  search->gain_step = greater(-0.3f, lesser((gain_slope - shift) / gain, 0.3f));
  return (fabs(gain_slope * search->gain_step) + fabs(noise_slope * search->noise_step)) / 2;
}

// Returns whether the fit has ended, at `best`.
COMMON bool advance_level_fit(const struct DemapFacts* facts, struct LevelSearch* search,
                              const float* sums) {
  const float likelihood = sums[SUM_OF_LIKELIHOOD];
  // The pull may cost a little of the likelihood.
  if (search->passes++ != 0 && !(likelihood > search->best_likelihood - 0.5f)) {
    search->gain_step /= 3;
    search->noise_step /= 3;
  } else {
    search->best = search->trial;
    search->best_likelihood = likelihood;
    if (find_step(facts, search, sums) < 0.25f) return true;
  }
  search->trial.gain = search->best.gain * exp(search->gain_step);
  search->trial.noise = search->best.noise * exp(search->noise_step);
  return search->passes == MOST_LEVEL_PASSES;
}

// The usual gain stays unless another is clearly likelier. A frame of few different symbols can fit
// a far gain just as well, as when QAM's inner points pass for its outer ones.
COMMON void choose_level(const struct DemapFacts* facts, struct LevelSearch* search) {
  const bool is_near = fabs(log(search->fitted.gain / facts->usual_gain)) < 0.1f;
  // At this noise, the points are about 5 deviations apart. No wrong gain gives such tight
  // clusters.
  const float clean =
      0.4f / (float)(1U << facts->mapping.bits) * facts->usual_gain * facts->usual_gain;
  const bool is_clean = search->best.noise < clean * search->mean_weight;
  if (!is_clean &&
      !(search->best_likelihood + (is_near ? 3.0f : 12.0f) > search->fitted_likelihood)) {
    end_level_search(search, search->fitted);
  } else {
    end_level_search(search,
                     facts->variances != VARIANCE_UNKNOWN ? level_as_given(facts) : search->best);
  }
}

// Takes the sums of a pass at the trial.
COMMON void advance_level_search(const struct DemapFacts* facts, struct LevelSearch* search,
                                 const float* sums) {
  const struct SignalLevel silence = {0, 1};
  if (sums[SUM_OF_SYMBOLS] == 0) {
    end_level_search(search, silence);
  } else if (search->phase == TESTING_WHAT_IS_GIVEN) {
    search->phase = fits_what_is_given(sums) ? LEVEL_FOUND : FINDING_OUTLIERS;
  } else if (search->phase == FINDING_OUTLIERS) {
    search->most_power = 100 * exp(sums[SUM_OF_POWER] / sums[SUM_OF_SYMBOLS]);
    search->phase = FINDING_POWER;
  } else if (search->phase == FINDING_POWER) {
    const float power = sums[SUM_OF_POWER] / sums[SUM_OF_WEIGHTS];
    search->mean_weight = sums[SUM_OF_WEIGHTS] / sums[SUM_OF_SYMBOLS];
    search->least_noise = power * search->mean_weight * facts->usual_noise / 300;
    const float gain = sqrt(power / (1 + facts->usual_noise));
    const struct SignalLevel start = {gain, usual_noise_at(facts, search, gain)};
    start_fit(search, FITTING_BOTH, start);
    if (!(search->least_noise > 1e-35f && search->least_noise < 1e35f))
      end_level_search(search, silence);
  } else if (!advance_level_fit(facts, search, sums)) {
    return;
  } else if (search->phase == FITTING_BOTH) {
    search->fitted = search->best;
    search->fitted_likelihood = search->best_likelihood;
    const struct SignalLevel start = {facts->usual_gain, search->fitted.noise};
    start_fit(search, FITTING_NOISE_AT_THE_USUAL_GAIN, start);
    // The points of 1024QAM lie within a factor of 31.
    const float ratio = search->fitted.gain / facts->usual_gain;
    if (ratio > 3 || ratio < 0.02f) end_level_search(search, search->fitted);
  } else {
    choose_level(facts, search);
  }
}

COMMON_END
