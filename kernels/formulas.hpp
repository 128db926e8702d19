#pragma once

// The arithmetic of the reference kernels, in single precision.

#include <cmath>

#include "kernels/data.hpp"

namespace gpumem::kernels {

struct Option {
  float price, strike, years;
};

struct alignas(8) Premiums {
  float call, put;
};

struct alignas(16) Normals {
  float x, y, z, w;
};

constexpr float interest_rate = 0.02F;
constexpr float volatility = 0.3F;

GPUMEM_ANYWHERE Option option_from(Cell cell) {
  return {between(cell.x, 5, 30), between(cell.y, 1, 100), between(cell.z, 0.25F, 10)};
}

/// The standard normal distribution function, by Abramowitz and Stegun's formula 26.2.17.
GPUMEM_ANYWHERE float normal_share_below(float x) {
  const float t = 1 / (1 + 0.2316419F * fabsf(x));
  const float series =
      t * (0.319381530F + t * (-0.356563782F + t * (1.781477937F + t * (-1.821255978F + t * 1.330274429F))));
  const float tail = 0.3989422804F * expf(-0.5F * x * x) * series;
  return x > 0 ? 1 - tail : tail;
}

GPUMEM_ANYWHERE Premiums black_scholes_of(Option option) {
  const float spread = volatility * sqrtf(option.years);
  const float drift = (interest_rate + 0.5F * volatility * volatility) * option.years;
  const float d1 = (logf(option.price / option.strike) + drift) / spread;
  const float discounted = option.strike * expf(-interest_rate * option.years);
  const float call = option.price * normal_share_below(d1) - discounted * normal_share_below(d1 - spread);
  return {call, call - option.price + discounted};
}

GPUMEM_ANYWHERE Normals box_muller_of(Cell cell) {
  constexpr float turn = 6.283185307F;
  const float first_radius = sqrtf(-2 * logf(between(cell.x, 0, 1)));
  const float second_radius = sqrtf(-2 * logf(between(cell.z, 0, 1)));
  const float first_angle = between(cell.y, 0, turn);
  const float second_angle = between(cell.w, 0, turn);
  return {first_radius * cosf(first_angle), first_radius * sinf(first_angle),
          second_radius * cosf(second_angle), second_radius * sinf(second_angle)};
}

}  // namespace gpumem::kernels
