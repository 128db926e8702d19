find_package(nlohmann_json 3.11 REQUIRED)

gpumem_sources(sources)
add_library(gpumem_model STATIC ${sources})
target_link_libraries(gpumem_model PUBLIC nlohmann_json::nlohmann_json)
target_compile_definitions(gpumem_model PUBLIC GPUMEM_VERSION="${PROJECT_VERSION}")
