find_package(spdlog REQUIRED)

gpumem_sources(sources)
add_library(gpumem_engine STATIC ${sources})
target_link_libraries(gpumem_engine PUBLIC gpumem_model PRIVATE spdlog::spdlog Threads::Threads)

add_subdirectory(worker)
