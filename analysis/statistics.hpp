#pragma once

#include <span>
#include <vector>

namespace gpumem::analysis {

// Figures are judged in logs, so that a size such as 0.03 is about 3% either way.

/// No noise estimate goes below this: a series that happens to be constant is not infinitely precise.
constexpr double noise_floor = 0.002;
/// A smaller difference is never called better, worse or odd, however sure it is.
constexpr double least_effect = 0.0296;
/// A factor of 1.5: more than a passing disturbance costs a run, so one run is evidence enough.
constexpr double large_effect = 0.4055;

constexpr double square(double x) { return x * x; }

/// Reorders `values`, which must not be empty.
double median_in_place(std::span<double> values);
inline double median(std::vector<double> values) { return median_in_place(values); }

/// The standard deviation that normal values would have, from their median distance to `centre`.
double robust_spread(std::vector<double> values, double centre);

/// The standard deviation of one point, from the differences between pairs of points. Spikes and steps, which
/// give a few large differences, are left out. Reorders `differences`, which must not be empty.
double spread_of_differences(std::span<double> differences);

/// The step, in logs, to which these values seem to have been rounded; 0 if too few repeat to tell.
double rounding_step(std::vector<double> logs);

/// The value that Student's t passes, either way, with this chance.
double t_quantile(double chance, double degrees);

/// To six significant digits, which spares replies the noise of logs and their inverses.
double tidy(double value);

}  // namespace gpumem::analysis
