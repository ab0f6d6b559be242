// The keeper has no stderr and none of the host's environment, so the place for its reports is compiled in.
// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl*): the sanitizers look for these names
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
  return "log_path='" REPORT_PATH "':handle_abort=1:detect_stack_use_after_return=1";
}

extern "C" [[gnu::visibility("default")]] const char* __ubsan_default_options() {
  return "log_path='" REPORT_PATH "':print_stacktrace=1";
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl*)
