#include "support/sharing.hpp"

using namespace test;

#define CHECK_NAMES_NULL(call, name) CHECK_FAILS(call, ARGUMENT, #name " is NULL")

TEST_CASE("a null pointer is named") {
  const Mem mem = allocate(8);
  const Exported exported(mem);
  Mesu mesu;
  REQUIRE_OK(cuvis_cuda_measurement_create(mesu.out()));
  CUVIS_HANDLE out = 0;
  CUVIS_CUDA_IMBUFFER image{};
  int number = 0;
  const int on = device();
  CHECK_NAMES_NULL(cuvis_measurement_get_data_image_cuda(mesu, nullptr, &image), i_key);
  CHECK_NAMES_NULL(cuvis_measurement_get_data_image_cuda(mesu, "cube", nullptr), o_pBuf);
  CHECK_NAMES_NULL(cuvis_cuda_mem_get_view(mem, nullptr), o_pView);
  CHECK_NAMES_NULL(cuvis_cuda_mem_copy_handle(mem, nullptr), o_pCopy);
  CHECK_NAMES_NULL(cuvis_cuda_ipc_backend_available(0, nullptr), o_pAvailable);
  CHECK_NAMES_NULL(cuvis_cuda_ipc_handle_create(mem, 0, nullptr), o_pIpc);
  CHECK_NAMES_NULL(cuvis_cuda_ipc_get_descriptor(exported.ipc, nullptr), o_pDesc);
  CHECK_NAMES_NULL(cuvis_cuda_ipc_handle_free(nullptr), i_ipc);
  CHECK_NAMES_NULL(cuvis_cuda_get_version(&number, nullptr, &number), o_pMinor);
  CHECK_NAMES_NULL(cuvis_cuda_device_get_count(nullptr), o_pCount);
  CHECK_NAMES_NULL(cuvis_cuda_device_get_properties(on, nullptr), o_pProperties);
  CHECK_NAMES_NULL(cuvis_cuda_mem_alloc(on, 8, 0, nullptr), o_pMem);
  CHECK_NAMES_NULL(cuvis_cuda_mem_alloc_from(on, nullptr, 8, 0, &out), i_pSource);
  CHECK_NAMES_NULL(cuvis_cuda_mem_upload(mem, 0, nullptr, 8), i_pSource);
  CHECK_NAMES_NULL(cuvis_cuda_mem_download(mem, 0, nullptr, 8), o_pTarget);
  CHECK_NAMES_NULL(cuvis_cuda_mem_get_info(mem, nullptr), o_pInfo);
  CHECK_NAMES_NULL(cuvis_cuda_mem_free_async(nullptr, nullptr), i_mem);
  CHECK_NAMES_NULL(cuvis_cuda_mem_wrap(on, nullptr, 8, nullptr, nullptr, &out), i_pMemory);
  CHECK_NAMES_NULL(cuvis_cuda_ipc_open(nullptr, nullptr, &out), i_pDesc);
  CHECK_NAMES_NULL(cuvis_cuda_ipc_open(&exported.descriptor, nullptr, nullptr), o_pMem);
  CHECK_NAMES_NULL(cuvis_cuda_ipc_open_payload(nullptr, 208, nullptr, &out), i_pPayload);
  CHECK_NAMES_NULL(cuvis_cuda_ipc_get_payload(exported.ipc, nullptr, 208), o_pPayload);
  CHECK_NAMES_NULL(cuvis_cuda_image_create(on, nullptr, nullptr, 0, &out), i_pDescription);
  CHECK_NAMES_NULL(cuvis_cuda_measurement_load(nullptr, on, nullptr, &out), i_path);
  CHECK_NAMES_NULL(cuvis_cuda_measurement_save(mesu, nullptr, nullptr), i_path);
  CHECK_NAMES_NULL(cuvis_cuda_measurement_put_image(mesu, nullptr, mem), i_key);
  CHECK_NAMES_NULL(cuvis_cuda_stream_create(on, nullptr), o_pStream);
  CHECK_NAMES_NULL(cuvis_cuda_module_load(on, nullptr, 8, nullptr, &out), i_pCode);
  CHECK(out == 0);
}

TEST_CASE("a struct must say its size, and may be a newer one") {
  const Exported exported(allocate(8));
  const cuvis_cuda_open_options_t unsized{};
  CHECK_FAILS(try_open(exported.descriptor, &unsized), ARGUMENT, "struct_size is 0");

  struct {
    cuvis_cuda_open_options_t known;
    uint64_t added;
  } options{};
  options.known.struct_size = sizeof options;
  REQUIRE_OK(try_open(exported.descriptor, &options.known));
  options.added = 1;
  CHECK_FAILS(try_open(exported.descriptor, &options.known), UNSUPPORTED,
              "newer than this library");

  struct {
    cuvis_cuda_ipc_info_t known;
    uint64_t added = 7;
  } info{};
  info.known.struct_size = sizeof info;
  REQUIRE_OK(cuvis_cuda_ipc_get_info(exported.ipc, &info.known));
  CHECK(info.known.backend == exported.descriptor.backend);
  CHECK(info.known.struct_size == sizeof info);
  CHECK(info.added == 0);
}
