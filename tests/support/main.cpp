#define DOCTEST_CONFIG_IMPLEMENT
#include <dlfcn.h>
#include <doctest/doctest.h>

#include <string_view>

#include "support/target.hpp"

namespace {

constexpr int kSkipped = 77;

class CaseCounter : public doctest::IReporter {
 public:
  static inline unsigned started = 0;
  static inline bool is_query = false;

  explicit CaseCounter(const doctest::ContextOptions& /*options*/) {}
  void test_case_start(const doctest::TestCaseData& /*data*/) override { ++started; }
  void report_query(const doctest::QueryData& /*data*/) override { is_query = true; }
  void test_run_start() override {}
  void test_run_end(const doctest::TestRunStats& /*stats*/) override {}
  void test_case_reenter(const doctest::TestCaseData& /*data*/) override {}
  void test_case_end(const doctest::CurrentTestCaseStats& /*stats*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*exception*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*signature*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*data*/) override {}
  void log_message(const doctest::MessageData& /*data*/) override {}
  void test_case_skipped(const doctest::TestCaseData& /*data*/) override {}
};

}  // namespace

REGISTER_LISTENER("case counter", 1, CaseCounter);

int main(int argc, char** argv) {
  // Only loads the driver: starting it would spoil the cases that fork first.
  if (test::on_gpu() && dlopen("libcuda.so.1", RTLD_NOW) == nullptr && argc == 2 &&
      std::string_view(argv[1]).starts_with("--test-case=")) {
    test::skip("this machine has no CUDA driver");
    return kSkipped;
  }
  doctest::Context context(argc, argv);
  if (const int failed = context.run(); failed != 0 || CaseCounter::is_query) return failed;
  if (CaseCounter::started == 0) return 1;
  return test::skipped_cases() >= CaseCounter::started ? kSkipped : 0;
}
