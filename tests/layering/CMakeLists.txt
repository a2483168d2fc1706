cuvis_cuda_add_script_test("layering: no folder includes one above it" NEEDS python3
  COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/layers.py ${PROJECT_SOURCE_DIR})
cuvis_cuda_add_script_test("layering: each kind of forbidden include is found" NEEDS python3
  COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/layers_test.py)
