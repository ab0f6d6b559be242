#include "durable.h"

#include <cmath>

#include "../../common/census.h"
#include "../../durable/station.h"
#include "../common/start.h"
#include "ask.h"
#include "durable_system.h"

namespace job {
namespace {

// As libuv numbers them on Windows.
constexpr int kInterruptSignal = 2;
constexpr int kKillSignal = 9;
// The exit code of a program that has left Ctrl-C to Windows.
constexpr DWORD kControlCExit = 0xc000013a;

std::optional<std::string> firstMessage(durable::Stream& starter) {
  FrameReader reader;
  while (const auto bytes = starter.read()) {
    reader.append(*bytes);
    if (auto message = reader.next()) return message;
    if (bytes->empty()) SleepEx(INFINITE, TRUE);
  }
  return std::nullopt;
}

void answer(durable::Stream& starter, const Message& message) {
  std::string frame;
  appendFrame(frame, message.text());
  while (starter.write(frame) == size_t{0}) SleepEx(INFINITE, TRUE);
}

OsError makeStdio(Stdio& stdio, bool interactive) {
  if (auto error = interactive ? stdio.setPipe(0, false) : stdio.setNothing(0)) return error;
  if (auto error = stdio.setPipe(1, false)) return error;
  return stdio.setCopy(2, GetCurrentProcess(), stdio.at(1));
}

OsError startRoot(Fields& fields, const Stdio& stdio, Watch& watch) {
  const auto wide = [&fields](const char* name) {
    const char* text = "";
    fields.readText(name, text);
    return toWide(text);
  };
  Course course;
  readWindowsPlan(fields, course.plan);
  Start start{wide("file"), wide("commandLine"), L"", wide("cwd"), CREATE_NO_WINDOW};
  for (const char* variable : fields.all("env")) start.environment += toWide(variable) + L'\0';
  bool allowBreakaway = false;
  fields.readNumber("allowBreakaway", allowBreakaway);
  fields.readNumber("hide", start.hide);
  if (auto error = watch.job.create(allowBreakaway)) return error;
  if (auto error = watch.limits.impose(watch.job, course.plan)) return error;
  start.job = watch.job.handle.get();
  start.heedsCtrlC = course.plan.canAsk;
  if (auto error = startProcess(std::move(start), stdio, watch.root)) return error;
  course.state = ending::start(course.plan, nowMs());
  watch.follow(course);
  return {};
}

// Stands between a watch and a station, which speaks as a POSIX keeper does.
class DurableKeeper {
 public:
  DurableKeeper(Watch& watch, durable::Station& station, int stopSignal)
      : watch_(watch), station_(station), stopSignal_(stopSignal) {}

  void run() {
    do {
      for (const std::string& order : station_.serve()) obey(order);
      tellNews();
      const Course course = watch_.course();
      if (std::exchange(asks_, course.asks) != course.asks && !course.sweeping)
        askToStop(watch_.job, course.state.phaseEndsAt);
    } while (watch_.wait(station_.flush()));
  }

 private:
  void obey(const std::string& order) {
    Fields fields(order);
    int signal = 0;
    fields.readNumber("signal", signal);
    if (fields.name() == "members") {
      tellCensus("members", watch_.job.members());
    } else if (fields.name() == "signal") {
      const bool askOnly = signal == kInterruptSignal && watch_.course().plan.canAsk;
      if (watch_.signalAll(askOnly)) note(signal, askOnly);
    } else if (watch_.advance(order)) {
      tellNews();
    }
  }

  // Termination has no signal, so the root's exit names the first one that was asked for.
  void note(int signal, bool askOnly) {
    int& first = askOnly ? askedAs_ : endedBy_;
    if (first == 0) first = signal;
  }

  void tellNews() {
    for (const News& news : watch_.takeNews()) {
      const std::string_view type = news.type;
      if (type == "stop") note(stopSignal_, watch_.course().plan.canAsk);
      if (type == "kill" || type == "escalation") note(kKillSignal, false);
      if (type == "root-exit") {
        const int asked = news.exitCode == kControlCExit ? askedAs_ : 0;
        const int terminated = endedBy_ != 0 ? endedBy_ : kKillSignal;
        station_.tell(Message("exit").add(news.exitCode).add(news.terminated ? terminated : asked).text());
      } else if (type == "stop" || type == "kill") {
        Message message(type);
        message.add(news.reason);
        if (const auto& overrun = news.overrun)
          message.add(nameOf(overrun->limit)).add(static_cast<int64_t>(std::ceil(overrun->used)));
        station_.tell(message.text());
      } else if (type == "drained" || type == "leftovers" || type == "gone" || type == "released") {
        tellCensus(type, news.members);
      } else {
        station_.tell(Message(type).text());
      }
    }
  }

  void tellCensus(std::string_view name, const std::vector<ProcessInfo>& members) {
    const ProcessInfo root = watch_.root.describe();
    peakBytes_ = std::max(peakBytes_, root.peakResidentBytes);
    int64_t finishedMicros = std::max(watch_.job.cpuMicros(), root.cpuMicros);
    for (const ProcessInfo& member : members) {
      finishedMicros -= member.cpuMicros;
      peakBytes_ = std::max(peakBytes_, member.peakResidentBytes);
    }
    if (const int64_t peak = watch_.job.peakCommittedBytes(); peak > 0)
      station_.tell(Message("peak").add(peak).text());
    station_.tell(census(name, std::max<int64_t>(finishedMicros, 0), peakBytes_, members).text());
  }

  Watch& watch_;
  durable::Station& station_;
  int stopSignal_;
  unsigned asks_ = 0;
  int askedAs_ = 0;
  int endedBy_ = 0;
  int64_t peakBytes_ = 0;
};

}  // namespace

bool keepDurable() {
  auto pipe = streamOf(Handle(GetStdHandle(STD_INPUT_HANDLE)));
  const auto message = pipe ? firstMessage(*pipe) : std::nullopt;
  if (!message) return false;
  durable::Stream& starter = *pipe;
  Fields fields(*message);
  const auto settings = durable::readSettings(fields);
  if (!settings) return false;

  Watch watch;
  DurableSystem system;
  Stdio stdio(3);
  OsError error = watch.wake.take(CreateEventW(nullptr, FALSE, FALSE, nullptr), "CreateEventW");
  if (!error) error = system.open(*settings, watch.wake.get());
  if (!error) error = makeStdio(stdio, settings->interactive);
  if (error) {
    answer(starter, Message("failed").add(error.code).add(error.call));
    return false;
  }
  durable::Station station(
      system, *settings, {streamOf(stdio.takeOwnEnd(1)), streamOf(stdio.takeOwnEnd(0)), std::move(pipe), {}});
  error = startRoot(fields, std::exchange(stdio, Stdio(0)), watch);
  if (!error) station.tell(Message("forked").add(watch.root.pid).text());
  station.tell((error ? Message("failed").add(error.code).add("") : Message("started")).text());
  answer(starter, Message("ready"));
  int stopSignal = 0;
  fields.readNumber("stopSignal", stopSignal);
  if (!error) DurableKeeper(watch, station, stopSignal).run();
  // The system cancels what is pending, and closes the job and then the lock.
  ExitProcess(0);
}

}  // namespace job
