gpumem_sources(sources)
add_library(gpumem_analysis STATIC ${sources})
target_link_libraries(gpumem_analysis PUBLIC gpumem_model)
