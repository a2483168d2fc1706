#pragma once

#include <map>
#include <string>

namespace cuvis_cuda::impl {

// No diffuse target reflects more. A larger number is taken for a percentage.
constexpr double kMaxWhiteReflectance = 1.5;

// A white target's certificate: its reflectance at some wavelengths, read from two columns of text.
class Certificate {
 public:
  explicit Certificate(const std::string& path);
  Certificate(std::string text, std::string path);

  // Interpolates linearly, and returns a fraction. Throws for a wavelength more than 10 nm outside
  // the certificate's range, or where the reflectance is not above 0.
  double reflectance_at(double nanometres) const;

 private:
  void convert_to_fractions(bool has_percent_signs);

  std::string path_;
  std::map<double, double> reflectances_;  // by nanometres
  // Tells of a line above or below the table that may have been meant as a row.
  std::string skipped_row_;
};

}  // namespace cuvis_cuda::impl
