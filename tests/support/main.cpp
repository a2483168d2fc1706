#define DOCTEST_CONFIG_IMPLEMENT
#include <dlfcn.h>
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <sstream>
#include <string>
#include <vector>

#include "support/batch.hpp"
#include "support/target.hpp"

namespace {

class CaseCounter : public doctest::IReporter {
 public:
  static inline unsigned started = 0;
  static inline bool is_query = false;
  static inline std::vector<std::string> listed;

  explicit CaseCounter(const doctest::ContextOptions& /*options*/) {}
  void test_case_start(const doctest::TestCaseData& /*data*/) override { ++started; }
  void report_query(const doctest::QueryData& query) override {
    is_query = true;
    for (unsigned at = 0; at < query.num_data; ++at) listed.emplace_back(query.data[at]->m_name);
  }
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

test::Verdict run(doctest::Context& context) {
  CaseCounter::started = 0;
  const unsigned earlier_skips = test::skipped_cases();
  if (context.run() != 0) return test::kFailed;
  if (CaseCounter::is_query) return test::kPassed;
  if (CaseCounter::started == 0) return test::kFailed;
  const bool is_skipped = test::skipped_cases() - earlier_skips >= CaseCounter::started;
  return is_skipped ? test::kSkipped : test::kPassed;
}

test::Verdict run_case(std::string name) {
  std::ranges::replace(name, ',', '?');  // a comma would split the filter in two
  doctest::Context context;
  context.addFilter("test-case", name.c_str());
  context.setOption("minimal", true);
  return run(context);
}

// The cases are dealt out in turn, which spreads each file's slow ones. Numbers start at 1.
std::vector<std::string> cases_of_batch(size_t number, size_t count) {
  std::ostringstream unwanted;
  const std::array options{"--list-test-cases", "--test-suite-exclude=alone,stress"};
  doctest::Context context(options.size(), options.data());
  context.setCout(&unwanted);
  context.run();
  std::vector<std::string> cases;
  for (size_t at = number - 1; at < CaseCounter::listed.size(); at += count) {
    cases.push_back(CaseCounter::listed[at]);
  }
  return cases;
}

}  // namespace

REGISTER_LISTENER("case counter", 1, CaseCounter);

// Takes doctest's options, or `--batch NUMBER COUNT SECONDS` to run one of COUNT batches.
int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::string mode = words.empty() ? "" : words.front();
  // Only loads the driver: starting it would spoil the cases that fork first.
  if (test::on_gpu() && dlopen("libcuda.so.1", RTLD_NOW) == nullptr &&
      (mode == "--batch" || mode.starts_with("--test-case="))) {
    test::skip("this machine has no CUDA driver");
    return test::kSkipped;
  }
  if (mode == "--batch" && words.size() == 4) {
    return test::run_batch(cases_of_batch(std::stoul(words[1]), std::stoul(words[2])), words[3]);
  }
  if (mode == "--worker" && words.size() == 2) {
    test::serve_batch(run_case, static_cast<unsigned>(std::stoul(words[1])));
    return 0;
  }
  doctest::Context context(argc, argv);
  return run(context);
}
