# The Windows targets, for cmake-js. CMAKE_JS_SRC is its delay-load hook, which finds Node-API in any host.
execute_process(
  COMMAND node -p "require('path').dirname(require.resolve('node-addon-api')).replaceAll('\\\\', '/')"
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  OUTPUT_VARIABLE NODE_ADDON_API_DIR
  OUTPUT_STRIP_TRAILING_WHITESPACE)

add_library(windows-common STATIC common/job.cc common/process_info.cc common/watch.cc)
target_compile_features(windows-common PUBLIC cxx_std_17)
target_compile_definitions(windows-common PUBLIC _WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN NOMINMAX)
target_link_libraries(windows-common PUBLIC ntdll)

add_library(
  spawn-in-job SHARED
  addon/descriptors.cc
  addon/helpers.cc
  addon/job_link.cc
  addon/job_object.cc
  addon/js.cc
  addon/main.cc
  addon/pipe.cc
  addon/process_table.cc
  addon/start.cc
  ${CMAKE_JS_SRC})
set_target_properties(spawn-in-job PROPERTIES PREFIX "" SUFFIX ".node")
target_include_directories(spawn-in-job PRIVATE ${CMAKE_JS_INC} ${NODE_ADDON_API_DIR})
target_compile_definitions(spawn-in-job PRIVATE NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS
                                                NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS)
target_link_libraries(spawn-in-job PRIVATE windows-common ${CMAKE_JS_LIB})

add_executable(job-keeper keeper/main.cc)
target_link_libraries(job-keeper PRIVATE windows-common)

# cmake-js passes a list of Node-API's exports, and leaves it to the project to make the import library.
if(MSVC AND CMAKE_JS_NODELIB_DEF AND CMAKE_JS_NODELIB_TARGET)
  execute_process(COMMAND ${CMAKE_AR} /def:${CMAKE_JS_NODELIB_DEF} /out:${CMAKE_JS_NODELIB_TARGET}
                          ${CMAKE_STATIC_LINKER_FLAGS})
endif()
