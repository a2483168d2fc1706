#include "demo/landscape.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace cli {
namespace {

using enum Material;

constexpr double kShore = 250;

double clamped(double value) { return std::clamp(value, 0.0, 1.0); }

// The share of a pixel that a shape covers. `depth` is how far inside the shape the pixel's centre
// lies, in pixels.
double inside(double depth) { return clamped(depth + 0.5); }

// A hash of two whole numbers, from 0 to 1.
double random_at(double column, double row) {
  const auto bits = [](double whole) { return static_cast<uint32_t>(static_cast<int>(whole)); };
  uint32_t hash = (bits(column) * 0x9E3779B1U) ^ (bits(row) * 0x85EBCA77U);
  hash = (hash ^ (hash >> 15)) * 0xC2B2AE3DU;
  return (hash ^ (hash >> 13)) / 4294967296.0;
}

// Value noise from 0 to 1, with features about one unit wide.
double smooth_noise(double x, double y) {
  const auto eased = [](double part) { return part * part * (3 - (2 * part)); };
  const double left = std::floor(x);
  const double top = std::floor(y);
  const auto along = [&](double row) {
    return std::lerp(random_at(left, row), random_at(left + 1, row), eased(x - left));
  };
  return std::lerp(along(top), along(top + 1), eased(y - top));
}

// Fractal noise: each octave adds finer and fainter features.
double noise(double x, double y, int octaves = 3) {
  double sum = 0;
  double share = 1;
  for (; octaves > 1; --octaves, x *= 2.1, y *= 2.1, share *= 0.42) {
    sum += 0.58 * share * smooth_noise(x, y);
  }
  return sum + (share * smooth_noise(x, y));
}

// Computes one pixel's mixture by painting the landscape's objects from back to front.
class PixelPainter {
 public:
  PixelPainter(double column, double row) : x(column), y(row) {}

  Mixture background() {
    sky();
    mountain(345, 128, 0.8, 0.3);
    mountain(40, 140, 0.7, 0.3);
    mountain(205, 98, 0.92, 0.12);
    rainbow();
    paint(inside(y - 236 + (16 * noise(x / 45, 3)) + (6 * noise(x / 2.5, 9, 1))), kConifer,
          0.9 + (1.3 * noise(x / 4, y / 4)));
    return pixel;
  }

  Mixture everything() {
    if (y < kShore) {
      background();
    } else {
      lake();
    }
    fields();
    barn(292, 322);
    conifer(352, 322, 58);
    conifer(378, 334, 78);
    conifer(78, 372, 105);
    conifer(32, 398, 160);
    balloon(92, 72);
    return pixel;
  }

 private:
  void paint(double cover, Material material, double light) {
    for (double& weight : pixel.weights) weight *= 1 - cover;
    pixel.rainbow_strength *= 1 - cover;
    pixel.weights[static_cast<size_t>(material)] += cover * light;
  }

  double box(double left, double top, double right, double bottom) const {
    return inside(std::min({x - left, right - x, y - top, bottom - y}));
  }

  void sky() {
    paint(1, kSky, 0.85);
    paint(0.55 * std::pow(clamped(y / kShore), 2), kSnow, 0.9);
    paint(clamped((noise((x / 95) + 7, y / 26, 5) - 0.56) * 5), kSnow, 0.95);
  }

  void mountain(double summit_x, double summit_y, double slope, double haze) {
    const double roughness = 26 * (noise(x / 24, summit_x, 4) - 0.5);
    const double cover = inside(y - summit_y - (slope * std::abs(x - summit_x)) - roughness);
    if (cover == 0) return;
    const double crags = noise(x / 13, y / 20, 4);
    const double sunlit = clamped((summit_x - x + (90 * (crags - 0.5))) / 8);
    const double light = 0.35 + (0.55 * sunlit) + (0.25 * crags);
    paint(cover, kRock, light);
    paint(cover * inside(summit_y + 5 + (85 * noise(x / 9, y / 16)) - y), kSnow, light);
    paint(cover * (haze + (0.15 * (1 - sunlit))), kSky, 0.8);
  }

  void rainbow() {
    const double across = (std::hypot(x - 290, y - 275) - 205) / 13;
    pixel.rainbow_nanometres = 550 + (130 * across);
    pixel.rainbow_strength = std::abs(across) < 2 ? 0.5 * clamped((x - 130) / 130) : 0;
    paint(clamped(1.2 - std::abs(across)) * pixel.rainbow_strength * 0.7, kRock, 1);
  }

  void lake() {
    const double ripple = noise(x / 22, y / 1.6, 2) - 0.5;
    pixel =
        PixelPainter(x + (12 * ripple), kShore - (2.2 * (y - kShore)) + (8 * ripple)).background();
    paint(0.55, kWater, 1.1 + ripple);
  }

  void fields() {
    const double grain = 0.8 + (0.4 * noise(x / 3, y / 1.5, 2));
    const double meadow = y - 312 + (0.06 * x) - (12 * std::sin((x / 75) + 0.3));
    paint(inside(meadow), kGrass, grain * (1.25 - (meadow / 110)));
    const double rapeseed = y - 348 - (14 * std::sin((x / 90) + 3.4));
    paint(inside(rapeseed), kRapeseed, grain * (1.1 - (rapeseed / 170)));
    const double crop = inside(y - 380 - (11 * std::sin((x / 100) + 0.4)));
    paint(crop, kSoil, grain * 0.7);
    if (crop > 0)
      paint(crop * clamped(0.5 + (2 * std::sin(42 * (x - 290) / (y - 285) / 2))), kGrass, grain);
  }

  void barn(double middle, double ground) {
    const double aside = std::abs(x - middle);
    const double under_roof = y - (ground - 50) - std::max(0.45 * aside, (1.5 * aside) - 17);
    const double walls = box(middle - 27, 0, middle + 27, ground) * inside(under_roof);
    paint(walls, kRedPaint, 0.72 + (0.1 * std::sin(x * 1.6)));
    paint(inside(2 - std::abs(under_roof)) * inside(30 - aside), kWhitePaint, 1);
    paint(box(middle - 4, ground - 38, middle + 4, ground - 30), kWhitePaint, 1);
    paint(box(middle - 11, ground - 22, middle + 11, ground), kWhitePaint, 1);
    const double off_braces = std::abs(aside - std::abs(y - ground + 10));
    paint(box(middle - 9, ground - 20, middle + 9, ground) * inside(off_braces - 1), kRedPaint,
          0.4);
  }

  void conifer(double middle, double ground, double height) {
    const double down = (y - ground + height) / (0.9 * height);
    if (down < 0 || std::abs(x - middle) > height) return;
    paint(box(middle - (height / 36), ground - (height / 5), middle + (height / 36), ground), kSoil,
          0.3);
    if (down > 1) return;
    const double needles = noise(x / 2.5, y / 2.5, 2);
    const double tier = std::fmod(down * 6, 1);
    const double reach = height * ((0.17 * down) + (0.07 * tier)) * (0.85 + (0.3 * needles));
    paint(inside(reach - std::abs(x - middle)), kConifer,
          std::max(0.2, 0.3 + (0.9 * tier) + (0.7 * needles) - (3 * (x - middle) / height)));
  }

  void balloon(double middle, double centre) {
    constexpr double kRadius = 34;
    constexpr std::array kGores{kRedPaint, kRapeseed, kRedPaint, kWhitePaint};
    const double aside = x - middle;
    const double down = (y - centre) / kRadius;
    paint(box(middle - 5, centre + 54, middle + 5, centre + 62), kSoil, 0.6);
    paint(box(middle - 9, centre + 44, middle + 9, centre + 54) *
              inside(0.4 - std::abs(std::abs(aside) - 4 - ((centre + 54 - y) / 4))),
          kRock, 0.3);
    if (down <= -1 || down > 1.32) return;
    const double reach =
        kRadius * (down < 0.6 ? std::sqrt(1 - (down * down)) : 0.8 - (0.8 * (down - 0.6)));
    const double turn = std::asin(std::clamp(aside / reach, -1.0, 1.0));
    const double gore = (turn * 2.6) + 8;
    const double cover = inside(reach - std::abs(aside));
    const double light = 0.35 + (0.75 * clamped(std::cos(turn + 0.5))) - (0.12 * down);
    const auto index = static_cast<size_t>(gore);
    paint(cover, kGores[(index + 3) % 4], light);
    paint(cover * clamped(std::fmod(gore, 1) * 9), kGores[index % 4], light);
  }

  double x;
  double y;
  Mixture pixel;
};

}  // namespace

Mixture landscape_at(double x, double y) { return PixelPainter(x, y).everything(); }

}  // namespace cli
