# For cmake-js: the same two binaries as binding.gyp builds, side by side in <out>/<config>.
#   npx cmake-js build --out build-cmake
cmake_minimum_required(VERSION 3.18)
if(APPLE)
  set(CMAKE_OSX_DEPLOYMENT_TARGET 11.0 CACHE STRING "The oldest macOS to run on")
endif()
project(spawn-in-job CXX)

if(WIN32)
  add_subdirectory(native/windows)
  return()
endif()

option(JOB_CHECKS "Build with ASan and UBSan, and add the unit tests and fuzzers (Linux, Clang)" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/$<CONFIG>)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_compile_options(-Wall -Wextra -fno-exceptions -fno-rtti -ffunction-sections -fdata-sections)
if(JOB_CHECKS)
  add_compile_options(-Werror -O1 -g1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

# Sets `variable` to the lines that node prints.
function(ask_node variable)
  execute_process(
    COMMAND node ${ARGN}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    OUTPUT_VARIABLE answer
    RESULT_VARIABLE status
    OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "node ${ARGN} failed: ${status}")
  endif()
  string(REPLACE "\n" ";" answer "${answer}")
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()

string(TOLOWER ${CMAKE_SYSTEM_NAME} platform)
ask_node(addon_sources native/sources.js addon ${platform})
ask_node(keeper_sources native/sources.js keeper ${platform})
set(shared_sources ${keeper_sources})
list(FILTER shared_sources EXCLUDE REGEX "^native/keeper/")
list(REMOVE_ITEM addon_sources ${shared_sources})
list(REMOVE_ITEM keeper_sources ${shared_sources} native/keeper/main.cc)

# cmake-js supplies Node-API's headers alone. libuv's come with Node.
ask_node(node_prefix -p "path.resolve(fs.realpathSync(process.execPath), '../..')")
find_path(UV_INCLUDE_DIR uv.h HINTS $ENV{npm_config_nodedir} ${node_prefix} PATH_SUFFIXES include/node REQUIRED)

add_library(shared-code OBJECT ${shared_sources})
add_library(keeper-code OBJECT ${keeper_sources})
add_library(keeper-main OBJECT native/keeper/main.cc)
add_library(addon-code OBJECT ${addon_sources})
target_include_directories(addon-code SYSTEM PRIVATE ${CMAKE_JS_INC} ${UV_INCLUDE_DIR})
target_compile_definitions(addon-code PRIVATE NAPI_VERSION=8 NAPI_DISABLE_CPP_EXCEPTIONS
                                              NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS)

function(add_addon target)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE addon-code shared-code ${CMAKE_DL_LIBS} -pthread)
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX ".node")
  if(APPLE)
    target_link_options(${target} PRIVATE "LINKER:-undefined,dynamic_lookup")
  else()
    # Runtimes without libuv never call it, and must not have to resolve it.
    target_link_options(${target} PRIVATE "LINKER:-z,lazy,--gc-sections")
  endif()
endfunction()

function(add_keeper target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE keeper-main keeper-code shared-code)
endfunction()

add_addon(spawn-in-job)
add_keeper(job-keeper)

if(JOB_CHECKS)
  add_subdirectory(test/cpp)
elseif(NOT APPLE)
  target_link_options(job-keeper PRIVATE -static "LINKER:--gc-sections" $<$<CONFIG:Release>:-s>)
endif()
