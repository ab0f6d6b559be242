include_directories(${PROJECT_SOURCE_DIR}/native)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cc)
add_executable(unit-tests ${unit_sources})
target_link_libraries(unit-tests PRIVATE keeper-code shared-code)

# The parsers are compiled again, with the coverage counters that steer libFuzzer.
set(parsers common/protocol.cc keeper/plan.cc linux/proc_text.cc linux/socket_text.cc posix/argv_text.cc
            durable/guest.cc durable/log.cc durable/station.cc)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/native/)
add_library(parsers OBJECT ${parsers})
target_compile_options(parsers PUBLIC -fsanitize=fuzzer-no-link)
add_custom_target(fuzzers)
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cc)
foreach(source ${fuzz_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz-${name} ${source})
  target_link_libraries(fuzz-${name} PRIVATE parsers -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz-${name})
endforeach()

add_library(report-path OBJECT sanitize/report_path.cc)
target_compile_definitions(report-path PRIVATE REPORT_PATH="${CMAKE_BINARY_DIR}/reports/keeper")
target_link_libraries(job-keeper PRIVATE report-path)

# Each binary again with a planted fault, to show that a run under the sanitizers can fail.
add_custom_target(sanitized DEPENDS spawn-in-job job-keeper)
foreach(fault address undefined)
  add_library(${fault}-fault OBJECT sanitize/planted_fault.cc)
  target_compile_definitions(${fault}-fault PRIVATE FAULT=${fault}Fault)
  add_keeper(keeper-${fault})
  add_addon(addon-${fault})
  target_link_libraries(keeper-${fault} PRIVATE report-path)
  foreach(target keeper-${fault} addon-${fault})
    target_link_libraries(${target} PRIVATE ${fault}-fault)
    target_link_options(${target} PRIVATE "LINKER:--wrap=waitpid")
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/planted
                                               LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/planted)
    add_dependencies(sanitized ${target})
  endforeach()
endforeach()

# Never built: it tells clang-tidy how to read each binary's sources as one unit.
ask_node(addon_unit scripts/unify.js tidy-linux-addon ${addon_sources})
ask_node(keeper_unit scripts/unify.js tidy-linux-keeper ${keeper_sources} ${shared_sources} native/keeper/main.cc)
add_library(unified OBJECT EXCLUDE_FROM_ALL ${addon_unit} ${keeper_unit})
target_include_directories(unified SYSTEM PRIVATE $<TARGET_PROPERTY:addon-code,INCLUDE_DIRECTORIES>)
target_compile_definitions(unified PRIVATE $<TARGET_PROPERTY:addon-code,COMPILE_DEFINITIONS>)
