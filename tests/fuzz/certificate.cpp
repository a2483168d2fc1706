// A white target's certificate is read, and asked for a reflectance.
#include "convert/calibration/certificate.hpp"

#include "fuzz/targets.hpp"

namespace cuvis_cuda::impl::fuzz {
namespace {

void read_certificate(std::string_view input) {
  const double reflectance = Certificate(std::string(input), "x.txt").reflectance_at(500);
  promise(reflectance > 0 && reflectance <= kMaxWhiteReflectance, "a reflectance is a fraction");
}

Inputs certificate_seeds() {
  return {"400 0.9\n600 0.95\n", "nm;%\r\n400;90,5\r\n1.000,0;95\r\n",
          "\"0.4\",\"9e-1\"\n# a\n0.6 um,0.9\n"};
}

}  // namespace

const Target kCertificate{"certificate", read_certificate, certificate_seeds};

}  // namespace cuvis_cuda::impl::fuzz
