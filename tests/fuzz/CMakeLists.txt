find_package(spdlog REQUIRED)

# Every build compiles the harness. Only that of scripts/fuzz.sh has libFuzzer to link it with.
gpumem_sources(sources)
add_library(fuzz_harness OBJECT ${sources})
target_link_libraries(fuzz_harness PUBLIC gpumem_imports)
if(NOT GPUMEM_FUZZ)
  target_compile_options(fuzz_harness PRIVATE -O0)
  return()
endif()

set(parsers cli/command.cpp cli/run_files.cpp server/address.cpp server/fleet_messages.cpp server/log.cpp
            server/request.cpp)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/)
add_executable(fuzz ${parsers})
target_link_libraries(fuzz PRIVATE fuzz_harness spdlog::spdlog)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
