find_package(OpenSSL REQUIRED)

gpumem_sources(sources)
add_library(gpumem_imports STATIC ${sources})
target_link_libraries(gpumem_imports PUBLIC gpumem_model PRIVATE OpenSSL::Crypto)
