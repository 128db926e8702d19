find_program(NPM npm REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

set(modules ${CMAKE_CURRENT_SOURCE_DIR}/node_modules)
add_custom_command(
  OUTPUT ${modules}/.installed
  COMMAND ${NPM} install --loglevel=error
  COMMAND ${CMAKE_COMMAND} -E touch ${modules}/.installed
  DEPENDS package.json
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  VERBATIM)
add_custom_target(web_modules DEPENDS ${modules}/.installed)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
set(bundle app.js app.css licenses.txt)
list(TRANSFORM bundle PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)
add_custom_command(
  OUTPUT ${bundle}
  COMMAND ${NPM} run --silent bundle -- --outdir=${CMAKE_CURRENT_BINARY_DIR}
  COMMAND ${CMAKE_COMMAND} -E cat ${modules}/uplot/LICENSE ${modules}/yaml/LICENSE >
          ${CMAKE_CURRENT_BINARY_DIR}/licenses.txt
  DEPENDS ${sources} ${modules}/.installed
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  VERBATIM)

add_library(gpumem_web STATIC)
add_dependencies(gpumem_web web_modules)
gpumem_embed(gpumem_web dashboard_files ${CMAKE_CURRENT_SOURCE_DIR}/index.html
             ${CMAKE_CURRENT_SOURCE_DIR}/icon.svg ${bundle})
