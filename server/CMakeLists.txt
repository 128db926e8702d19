find_package(httplib REQUIRED COMPONENTS OpenSSL)
find_package(spdlog REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

add_subdirectory(imports)
add_subdirectory(${PROJECT_SOURCE_DIR}/web ${PROJECT_BINARY_DIR}/web)

gpumem_sources(sources)
add_library(gpumem_server STATIC ${sources})
target_link_libraries(gpumem_server PUBLIC gpumem_engine gpumem_storage gpumem_analysis gpumem_imports
                      PRIVATE gpumem_web httplib::httplib spdlog::spdlog anl)
# By default a burst overflows the backlog, idle connections each wake a hundred times a second, and each keeps a
# large buffer on its stack. Every file that includes httplib must agree on these.
set_source_files_properties(
  http_client.cpp http_server.cpp PROPERTIES COMPILE_DEFINITIONS
  "CPPHTTPLIB_LISTEN_BACKLOG=4096;CPPHTTPLIB_KEEPALIVE_TIMEOUT_CHECK_INTERVAL_USECOND=250000;CPPHTTPLIB_RECV_BUFSIZ=4096ul")

gpumem_embed(gpumem_server spec_files ${PROJECT_SOURCE_DIR}/api-spec/openapi.yaml)
if(GPUMEM_SANITIZE STREQUAL "thread")
  # getaddrinfo_a starts a thread inside glibc, which crashes ThreadSanitizer.
  set_source_files_properties(http_client.cpp http_server.cpp
                              PROPERTIES COMPILE_OPTIONS -UCPPHTTPLIB_USE_NON_BLOCKING_GETADDRINFO)
endif()
