find_package(nlohmann_json 3.11 REQUIRED)

# One library under both of the driver's names, so that CUDA and NVML see the same machine.
gpumem_sources(sources)
add_library(gpumem_sim SHARED ${sources})
target_link_libraries(gpumem_sim PRIVATE gpumem_driver_headers nlohmann_json::nlohmann_json)
# It stands in for the driver, which no sanitizer sees into either.
target_compile_options(gpumem_sim PRIVATE -O2 -fno-sanitize=all)
set_target_properties(gpumem_sim PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                                            LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/sim)
add_custom_command(TARGET gpumem_sim POST_BUILD
                   COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1 ${PROJECT_BINARY_DIR}/sim/libnvidia-ml.so.1)
