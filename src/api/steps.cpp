#include "api/handles.hpp"
#include "convert/steps/steps_file.hpp"

using namespace cuvis_cuda::impl;

CUVIS_STATUS cuvis_cuda_step_kind_get_name(int i_kind, const CUVIS_CHAR** o_pName) {
  return guarded(__func__, [&] { required(o_pName, "o_pName") = step_kind_name(i_kind); });
}

CUVIS_STATUS cuvis_cuda_steps_create(CUVIS_CUDA_STEPS* o_pSteps) {
  return guarded(__func__, [&] {
    auto& steps = required(o_pSteps, "o_pSteps");
    steps = handles().add(std::make_shared<StepChain>());
  });
}

CUVIS_STATUS cuvis_cuda_steps_append(CUVIS_CUDA_STEPS i_steps, const cuvis_cuda_step_t* i_pStep) {
  return guarded(
      __func__, [&] { handles().get<StepChain>(i_steps)->append(read_sized(i_pStep, "i_pStep")); });
}

CUVIS_STATUS cuvis_cuda_steps_get_count(CUVIS_CUDA_STEPS i_steps, uint64_t* o_pCount) {
  return guarded(__func__, [&] {
    required(o_pCount, "o_pCount") = handles().get<StepChain>(i_steps)->size();
  });
}

CUVIS_STATUS cuvis_cuda_steps_get(CUVIS_CUDA_STEPS i_steps, uint64_t i_index,
                                  cuvis_cuda_step_t* o_pStep) {
  return guarded(__func__, [&] {
    write_sized(o_pStep, "o_pStep", handles().get<StepChain>(i_steps)->for_c(i_index));
  });
}

CUVIS_STATUS cuvis_cuda_steps_load(const CUVIS_CHAR* i_path, CUVIS_CUDA_STEPS* o_pSteps) {
  return guarded(__func__, [&] {
    auto& steps = required(o_pSteps, "o_pSteps");
    steps = handles().add(load_steps(non_null(i_path, "i_path")));
  });
}

CUVIS_STATUS cuvis_cuda_steps_save(CUVIS_CUDA_STEPS i_steps, const CUVIS_CHAR* i_path) {
  return guarded(__func__, [&] {
    save_steps(*handles().get<StepChain>(i_steps), non_null(i_path, "i_path"));
  });
}

CUVIS_STATUS cuvis_cuda_steps_free(CUVIS_CUDA_STEPS* i_steps) {
  return guarded(__func__, [&] { handles().take<StepChain>(required(i_steps, "i_steps")); });
}
