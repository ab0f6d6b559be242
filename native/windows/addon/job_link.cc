// The addon's side of one job: it starts the root in a Job Object, and has a thread watch it.
#include <algorithm>
#include <cmath>

#include "../common/pseudo_console.h"
#include "../common/start.h"
#include "channel.h"
#include "helpers.h"
#include "support.h"

namespace job {
namespace {

constexpr DWORD kExitingMs = 1000;

// Both sides are UTF-16, so nothing is lost, not even a lone surrogate.
std::wstring wideOf(Napi::Value value) {
  const std::u16string units = value.IsString() ? value.As<Napi::String>().Utf16Value() : u"";
  return {units.begin(), units.end()};
}

// It stays open until it is closed or its thread ends: garbage collection ends nothing.
class JobLink : public Napi::ObjectWrap<JobLink> {
 public:
  explicit JobLink(Call info) : ObjectWrap(info) {
    if (IsEmpty()) return;
    OsError error = watch_->job.create(fromJs<bool>(info[0]));
    if (!error) error = watch_->wake.take(CreateEventW(nullptr, FALSE, FALSE, nullptr), "CreateEventW");
    toJs(Env(), error);
    if (error) return;
    Ref();
    napi_add_env_cleanup_hook(Env(), onEnvironmentEnd, this);
  }

  // To some calls, no handle means the job that the caller is in.
  template <auto Method>
  Napi::Value whileOpen(Call info) {
    if (!watch_) return toJs(Env(), OsError{"JobObject", ERROR_INVALID_HANDLE});
    return decltype(ofMethod(Method))::call(info, 0, Method, *this);
  }

  Result<std::string> listenForCarrier() {
    if (auto error = carrier_.pipe.listen()) return error;
    return carrier_.pipe.name;
  }

  // After a failure the caller closes the link, which ends a root that has started.
  Result<Napi::Object> start(Napi::Object request, Napi::Array entries, Napi::Function onEvents) {
    Stdio stdio(entries.Length());
    std::vector<int> fds;
    const int carrierPid = fromJs<int>(request.Get("carrierPid"));
    OsError error = fill(stdio, entries, carrierPid);
    if (!error) error = startRoot(request, stdio);
    if (!error) error = stdio.openHostEnds(fds);
    if (!error) error = startWatching(onEvents);
    if (error) return error;
    if (carrierPid > 0 && fromJs<bool>(request.Get("redirectsChannel")))
      redirectChannel(Env(), static_cast<DWORD>(carrierPid), watch_->root.pid);
    Napi::Object started = Napi::Object::New(Env());
    started.Set("pid", watch_->root.pid);
    started.Set("fds", toJs(Env(), fds));
    return started;
  }

  // The runtime holds a handle to its child, so the pid cannot be another's.
  OsError adopt(Napi::Object request, Napi::Function onEvents) {
    const OsError error = adoptRoot(request);
    return error ? error : startWatching(onEvents);
  }

  OsError order(const std::string& message, Napi::Value keeperPath) {
    if (watch_->advance(message)) announce_.NonBlockingCall();
    const std::wstring path = wideOf(keeperPath);
    if (path.empty() || keeper_.started() || !watch_->course().needsKeeper()) return {};
    const OsError error = keeper_.start(path);
    return error ? error : keeper_.entrust(*watch_);
  }

  std::vector<Napi::Object> takeEvents() {
    std::vector<Napi::Object> events;
    for (const News& news : watch_->takeNews()) {
      Napi::Object& event = events.emplace_back(Napi::Object::New(Env()));
      event.Set("type", news.type);
      event.Set("reason", news.reason);
      event.Set("members", toMembers(news.members));
      event.Set("exitCode", news.exitCode);
      event.Set("terminated", news.terminated);
      if (!news.overrun) continue;
      Napi::Object overrun = Napi::Object::New(Env());
      overrun.Set("limit", nameOf(news.overrun->limit));
      overrun.Set("used", std::ceil(news.overrun->used));
      event.Set("overrun", overrun);
    }
    return events;
  }

  bool signalAll(bool askOnly) { return watch_->signalAll(askOnly); }
  bool terminateRoot() { return watch_->terminateRoot(); }
  void awaitTerminated(int waitMs) { watch_->awaitTerminated(waitMs); }
  Napi::Value members() { return toMembers(watch_->job.members()); }

  Napi::Object usage() {
    // An exited root's handle still tells its time and its peak.
    const ProcessInfo root = note(watch_->root.describe());
    int64_t residentBytes = 0;
    int64_t cpuMicros = root.cpuMicros;
    for (const ProcessInfo& member : watch_->job.members()) {
      residentBytes += member.residentBytes;
      if (member.pid != root.pid) cpuMicros += note(member).cpuMicros;
    }
    seenCpuMicros_ = std::max(seenCpuMicros_, cpuMicros);
    const int64_t countedMicros = watch_->job.cpuMicros();
    Napi::Object usage = Napi::Object::New(Env());
    usage.Set("cpuMs", static_cast<double>(std::max(countedMicros, seenCpuMicros_)) / 1000);
    usage.Set("residentBytes", residentBytes);
    usage.Set("peakResidentBytes", peakResidentBytes_);
    if (const int64_t peak = watch_->job.peakCommittedBytes(); peak > 0) usage.Set("peakTotalBytes", peak);
    usage.Set("complete", countedMicros > 0 || seenCpuMicros_ == 0);
    return usage;
  }

  OsError resizeConsole(int columns, int rows) { return console_.resize(columns, rows); }
  void closeConsole(Call) { console_.close(); }

  void setReferenced(Call info) {
    if (announce_) fromJs<bool>(info[0]) ? announce_.Ref(Env()) : announce_.Unref(Env());
  }

  void close(Call) {
    if (!watch_) return;
    keeper_.dismiss();
    carrier_.dismiss();
    napi_remove_env_cleanup_hook(Env(), onEnvironmentEnd, this);
    onEnvironmentEnd(this);
    Unref();
  }

 private:
  // What the host's death would do: the job closes unless a keeper holds it, and that keeper takes over.
  static void onEnvironmentEnd(void* link) {
    JobLink& self = *static_cast<JobLink*>(link);
    self.watch_->cancel();
    if (self.watcher_) WaitForSingleObject(self.watcher_.get(), INFINITE);
    if (self.announce_) std::exchange(self.announce_, {}).Release();
    self.watcher_.reset();
    self.watch_.reset();
    self.keeper_ = {};
    self.carrier_ = {};
    self.console_.close();
  }

  OsError fill(Stdio& stdio, Napi::Array entries, int carrierPid) {
    OsError error = carrierPid > 0 ? carrier_.meet(static_cast<DWORD>(carrierPid)) : OsError();
    for (uint32_t fd = 0; fd < stdio.size() && !error; fd++) {
      const Napi::Value entry = entries.Get(fd);
      const std::string kind = fromJs<std::string>(entry);
      error = entry.IsNumber()    ? stdio.setHostDescriptor(fd, fromJs<int>(entry))
              : kind == "carried" ? carrier_.handOver(fd, stdio)
              : kind == "stdout"  ? stdio.setCopy(fd, GetCurrentProcess(), stdio.at(1))
              : kind == "ignore"  ? stdio.setNothing(fd)
                                  : stdio.setPipe(fd, kind == "overlapped");
    }
    return error;
  }

  OsError prepare(Napi::Object request, Course& course) {
    const std::string message = fromJs<std::string>(request.Get("plan"));
    Fields fields(message);
    readWindowsPlan(fields, course.plan);
    if (auto error = watch_->limits.impose(watch_->job, course.plan)) return error;
    return course.needsKeeper() ? keeper_.start(wideOf(request.Get("keeperPath"))) : OsError();
  }

  OsError startRoot(Napi::Object request, const Stdio& stdio) {
    Course course;
    if (auto error = prepare(request, course)) return error;
    Start start{L"", wideOf(request.Get("commandLine")), wideOf(request.Get("environment")),
                wideOf(request.Get("cwd"))};
    start.hide = fromJs<bool>(request.Get("hide"));
    if (const int columns = fromJs<int>(request.Get("columns")); columns > 0) {
      if (auto error = console_.open(columns, fromJs<int>(request.Get("rows")), stdio)) return error;
    }
    start.console = console_.get();
    const Stdio ofConsole = start.console ? PseudoConsole::stdioOfUser() : Stdio(0);
    start.heedsCtrlC = course.plan.canAsk || start.console;
    start.flags = start.console      ? 0
                  : start.heedsCtrlC ? CREATE_NO_WINDOW
                                     : consoleFlags(stdio, fromJs<bool>(request.Get("terminal")), start.hide);
    if (fromJs<bool>(request.Get("detached"))) start.flags = DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP;
    start.job = watch_->job.handle.get();
    // Last: once a worker is being terminated every read fails, and then nothing starts.
    start.program = wideOf(request.Get("program"));
    if (start.program.empty()) return {"CreateProcessW", ERROR_INVALID_PARAMETER};
    if (auto error = startProcess(std::move(start), console_.get() ? ofConsole : stdio, watch_->root))
      return error;
    return follow(course);
  }

  OsError adoptRoot(Napi::Object request) {
    constexpr DWORD kRights = PROCESS_SET_QUOTA | PROCESS_TERMINATE | PROCESS_QUERY_INFORMATION | SYNCHRONIZE;
    Process& root = watch_->root;
    root.pid = fromJs<DWORD>(request.Get("pid"));
    if (auto error = root.handle.take(OpenProcess(kRights, FALSE, root.pid), "OpenProcess")) return error;
    const OsError refusal = watch_->job.assign(root.handle);
    // Windows refuses a process that has begun to exit, and its status is still to be told.
    if (refusal && WaitForSingleObject(root.handle.get(), kExitingMs) != WAIT_OBJECT_0) return refusal;
    Course course;
    if (auto error = prepare(request, course)) return error;
    return follow(course);
  }

  OsError follow(Course course) {
    course.state = ending::start(course.plan, nowMs());
    watch_->follow(course);
    return keeper_.started() ? keeper_.entrust(*watch_) : OsError();
  }

  OsError startWatching(Napi::Function onEvents) {
    announce_ = Napi::ThreadSafeFunction::New(Env(), onEvents, "spawn-in-job", 0, 1);
    if (!announce_) return {"napi_create_threadsafe_function", ERROR_NO_SYSTEM_RESOURCES};
    // Clean-up hooks run newest first, and the watcher must be joined before the runtime takes `announce_`
    // away.
    napi_remove_env_cleanup_hook(Env(), onEnvironmentEnd, this);
    napi_add_env_cleanup_hook(Env(), onEnvironmentEnd, this);
    return watcher_.take(CreateThread(nullptr, 0, runWatcher, this, 0, nullptr), "CreateThread");
  }

  static DWORD WINAPI runWatcher(void* link) {
    JobLink& self = *static_cast<JobLink*>(link);
    while (self.watch_->wait()) {
      if (self.watch_->advance()) self.announce_.NonBlockingCall();
    }
    return 0;
  }

  ProcessInfo note(ProcessInfo member) {
    peakResidentBytes_ = std::max(peakResidentBytes_, member.peakResidentBytes);
    return member;
  }

  Napi::Value toMembers(const std::vector<ProcessInfo>& members) {
    std::vector<Napi::Object> rows;
    rows.reserve(members.size());
    for (const ProcessInfo& member : members) rows.push_back(toMember(Env(), note(member)));
    return toJs(Env(), rows);
  }

  std::unique_ptr<Watch> watch_ = std::make_unique<Watch>();
  Keeper keeper_;
  Carrier carrier_;
  PseudoConsole console_;
  Napi::ThreadSafeFunction announce_;
  Handle watcher_;
  int64_t peakResidentBytes_ = 0;
  int64_t seenCpuMicros_ = 0;
};

template <auto Method>
auto method(const char* name) {
  return JobLink::InstanceMethod<&JobLink::whileOpen<Method>>(name);
}

}  // namespace

Napi::Function defineJobLink(Napi::Env env) {
  return JobLink::DefineClass(
      env, "JobLink",
      {method<&JobLink::listenForCarrier>("listenForCarrier"), method<&JobLink::start>("start"),
       method<&JobLink::adopt>("adopt"), method<&JobLink::order>("order"),
       method<&JobLink::takeEvents>("takeEvents"), method<&JobLink::signalAll>("signalAll"),
       method<&JobLink::terminateRoot>("terminateRoot"), method<&JobLink::awaitTerminated>("awaitTerminated"),
       method<&JobLink::members>("members"), method<&JobLink::usage>("usage"),
       method<&JobLink::resizeConsole>("resizeConsole"),
       JobLink::InstanceMethod<&JobLink::closeConsole>("closeConsole"),
       JobLink::InstanceMethod<&JobLink::setReferenced>("setReferenced"),
       JobLink::InstanceMethod<&JobLink::close>("close")});
}

}  // namespace job
