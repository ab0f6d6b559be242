#pragma once

namespace check {

// Registers a test for main.cc to run.
struct Test {
  Test(const char* sentence, void (*body)());
};

void fail(const char* file, int line, const char* condition);

}  // namespace check

#define CHECK_JOIN(a, b) a##b
#define CHECK_TEST_AT(line, sentence)                                                \
  static void CHECK_JOIN(body, line)();                                              \
  static const check::Test CHECK_JOIN(test, line)(sentence, CHECK_JOIN(body, line)); \
  static void CHECK_JOIN(body, line)()
#define TEST(sentence) CHECK_TEST_AT(__LINE__, sentence)

// Ends the test if the condition is false.
#define CHECK(...) \
  if (!(__VA_ARGS__)) return check::fail(__FILE__, __LINE__, #__VA_ARGS__)
