// Loading code, and which memory its kernels can reach.
#include "fixture.hpp"

namespace warpwise::core {
namespace {

constexpr const char* kCounter = R"(
.version 8.0
.target sm_80
.address_size 64
.visible .global .align 4 .u32 count = 40;
.visible .global .attribute(.managed) .align 4 .u32 shared_count;
.visible .entry next(.param .u64 out) {
  .reg .b32 %count;
  .reg .b64 %out;
  ld.param.u64 %out, [out];
  ld.global.u32 %count, [count];
  add.u32 %count, %count, 1;
  st.global.u32 [count], %count;
  st.global.u32 [%out], %count;
  ret;
})";

class CodeTest : public CoreTest {
 protected:
  Library& load(const std::string& text = kCounter) {
    return process.libraries.load(Libraries::read_images(text.c_str()), nullptr);
  }
  Status run(Library& library, uint64_t out) {
    void* argument = &out;
    launch(call, {.kernel = library.kernel("next").handle(), .arguments = &argument}, nullptr);
    return status_of([&] { call.device().synchronize({}); });
  }
  uint64_t map(const std::shared_ptr<PhysicalMemory>& memory, Permission permission = Permission::kReadWrite) {
    const uint64_t address = process.virtual_memory.reserve(2 * kMappingGranule, 0, {});
    process.virtual_memory.map(address, kMappingGranule, memory);
    process.virtual_memory.permit(address, kMappingGranule, device, permission);
    return address;
  }
  std::shared_ptr<PhysicalMemory> granule() { return call.make<PhysicalMemory>(device, kMappingGranule, nullptr); }

  const uint64_t out = allocate();
};

TEST_F(CodeTest, EachDeviceHasItsOwnVariablesExceptManagedOnes) {
  Library& library = load();
  Module &first = device.modules.of(library), &second = peer.modules.of(library);
  EXPECT_NE(&first.variable("count"), &second.variable("count"));
  EXPECT_EQ(&first.variable("shared_count"), &second.variable("shared_count"));
}

TEST_F(CodeTest, CodeThatIsLoadedAgainStartsAfreshButIsNotDecodedAgain) {
  Library& library = load();
  run(library, out);
  Function& function = device.modules.of(library).function("next");
  const Handle stale = function.handle();
  const uint64_t variable = function.module.variable("count").address;
  process.libraries.unload(library, {});
  EXPECT_EQ(process.buffers.live_allocation(variable), nullptr);

  Library& again = load();
  run(again, out);
  EXPECT_EQ(read(out), 41);
  EXPECT_EQ(&device.modules.of(again).function("next"), &function);
  EXPECT_EQ(status_of([&] { process.libraries.function(stale, device); }), Status::kInvalidResourceHandle);
}

TEST_F(CodeTest, TextMayHaveAByteOrderMarkAndCarriageReturns) {
  std::string text = "\xEF\xBB\xBF// \xD1\x8F\r\n";
  for (const char letter : std::string(kCounter)) text += letter == '\n' ? "\r\n" : std::string(1, letter);
  run(load(text), out);
  EXPECT_EQ(read(out), 41);
}

TEST_F(CodeTest, TextThatIsNoPtxIsRefused) {
  const auto loading = [&](const char* text) { return status_of([&] { device.modules.of(load(text)); }); };
  EXPECT_EQ(loading(""), Status::kInvalidKernelImage);
  EXPECT_EQ(loading("hello"), Status::kInvalidKernelImage);
  EXPECT_EQ(loading(".version 8.0 .target sm_80 .entry ("), Status::kInvalidPtx);
}

TEST_F(CodeTest, AKernelNeedsPeerAccessToAnotherDevicesMemory) {
  Library& library = load();
  call.use_primary(peer);
  peer.enable_peer(device);
  EXPECT_EQ(run(library, out), Status::kSuccess);
  peer.disable_peer(device);
  EXPECT_EQ(run(library, out), Status::kIllegalAddress);
  EXPECT_EQ(reporter.alarms, Kinds{report::Kind::kApiMisuse});
}

TEST_F(CodeTest, MemoryThatIsMappedTwiceShowsTheSameBytes) {
  const auto memory = granule();
  run(load(), map(memory) + 8);
  EXPECT_EQ(read(map(memory) + 8), 41);
  EXPECT_EQ(reporter.alarms, Kinds{});
}

TEST_F(CodeTest, ReservedAddressesAreOutOfBoundsUntilTheyAreMapped) {
  const uint64_t unmapped = map(granule()) + kMappingGranule;
  EXPECT_EQ(status_of([&] { read(unmapped - 2); }), Status::kInvalidValue);
  EXPECT_EQ(run(load(), unmapped), Status::kIllegalAddress);
  EXPECT_EQ(reporter.alarms, Kinds(2, report::Kind::kOutOfBounds));
}

TEST_F(CodeTest, AKernelMayNotWriteAMappingThatItMayOnlyRead) {
  EXPECT_EQ(run(load(), map(granule(), Permission::kRead)), Status::kIllegalAddress);
  EXPECT_EQ(reporter.alarms, Kinds{report::Kind::kApiMisuse});
}

}  // namespace
}  // namespace warpwise::core
