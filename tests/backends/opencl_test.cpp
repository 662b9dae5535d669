// What is asked of the OpenCL back end beyond conformance.
#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>

#include "backends/opencl/device/binary_cache.hpp"
#include "backends/opencl/device/program.hpp"
#include "backends/opencl/opencl.hpp"
#include "conformance/matrices/every_kernel.hpp"

namespace parifold::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* const before = std::getenv(name)) before_ = before;
    setenv(name, value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

class OpenCl : public testing::Test {
 protected:
  void SetUp() override {
    if (const auto reason = why_missing("opencl")) GTEST_SKIP() << *reason;
  }

  static const opencl::OpenClDevice& device() {
    return static_cast<opencl::OpenClDevice&>(*opencl_backend().open_device(0));
  }
};

TEST_F(OpenCl, ChoosesItsKernelByTheCode) {
  const auto kernel = [](const Code& code, Precision precision) {
    return Decoder(code, {.device = "opencl", .precision = precision}).kernel();
  };
  EXPECT_EQ(kernel(Code(wifi_matrix()), Precision::automatic), "circulants-in-threads");
  EXPECT_EQ(kernel(Code(wifi_matrix()), Precision::f32), "streamed");
  EXPECT_EQ(kernel(Code(random_matrix(600, 300, {3}, 40)), Precision::automatic), "streamed");
  // It has 400 block columns.
  EXPECT_EQ(kernel(Code::parse("long:rate=0.02,n=10000"), Precision::automatic), "streamed");
  EXPECT_THROW(Decoder(Code(wifi_matrix()), {.device = "opencl:99"}), DeviceError);
}

TEST_F(OpenCl, ReportsTheCompilersLog) {
  EXPECT_THAT(
      [] {
        opencl::build_program(device(), "backends/opencl/device/stages.cl",
                              "-D CODE_KIND=no_such_name");
      },
      testing::ThrowsMessage<DeviceError>(HasSubstr("no_such_name")));
}

TEST_F(OpenCl, LowersItsLimitsOnRequest) {
  // A device is opened once, and would keep the lowered limits for later tests.
  auto* const id = device().id();
  const ScopedVariable lower("PARIFOLD_OPENCL_LIMITS", "local=1000,group=99999999");
  const opencl::Limits limits = opencl::limits_of(id);
  EXPECT_EQ(limits.local_bytes, 1000);
  EXPECT_LT(limits.group_size, 99999999);
  const ScopedVariable wrong("PARIFOLD_OPENCL_LIMITS", "local=32k");
  EXPECT_THAT(refusal_of([&] { opencl::limits_of(id); }), HasSubstr("'local=32k'"));
}

TEST_F(OpenCl, RefusesACallersStream) {
  Decoder decoder(Code(wifi_matrix()), {.device = "opencl"});
  EXPECT_THAT(refusal_of([&] { decoder.decode({}, {}, {.stream = nullptr}); }),
              HasSubstr("opencl:0"));
}

TEST(OpenClCache, GivesBackOnlyAWholeBinaryOfTheSameKey) {
  const TemporaryFolder folder;
  const ScopedVariable cache("XDG_CACHE_HOME", folder.path("cache"));
  const std::string binary("bin\0ary", 7);
  EXPECT_FALSE(opencl::read_cached_binary("key"));
  opencl::write_cached_binary("key", binary);
  EXPECT_EQ(opencl::read_cached_binary("key"), binary);
  EXPECT_FALSE(opencl::read_cached_binary("another key"));

  const fs::path file = fs::directory_iterator(folder.path("cache/parifold"))->path();
  std::fstream(file, std::ios::in | std::ios::out).seekp(5).put('X');
  EXPECT_FALSE(opencl::read_cached_binary("key"));
  fs::resize_file(file, 2);
  EXPECT_FALSE(opencl::read_cached_binary("key"));
  opencl::write_cached_binary("key", binary);
  EXPECT_EQ(opencl::read_cached_binary("key"), binary);
}

TEST(OpenClCache, DoesWithoutAFolder) {
  const TemporaryFolder folder;
  const ScopedVariable cache("XDG_CACHE_HOME", folder.write("a file", ""));
  opencl::write_cached_binary("key", "binary");
  EXPECT_FALSE(opencl::read_cached_binary("key"));
}

}  // namespace
}  // namespace parifold::test
