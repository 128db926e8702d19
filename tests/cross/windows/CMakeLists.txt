add_executable(curl curl.cpp)
target_link_libraries(curl PRIVATE wininet)
set_target_properties(curl PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/sim)
