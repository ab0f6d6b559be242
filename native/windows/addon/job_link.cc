#include <algorithm>
#include <memory>
#include <optional>
#include <system_error>
#include <thread>

#include "helpers.h"
#include "js.h"
#include "start.h"

namespace sij {
namespace {

bool Flag(Napi::Object request, const char* name) { return request.Get(name).ToBoolean(); }

Plan ReadPlan(Napi::Object request) {
  const double timeout_ms = request.Get("timeoutMs").ToNumber();
  const std::string leftovers = request.Get("leftovers").ToString();
  Plan plan;
  if (timeout_ms > 0) plan.deadline_ms = NowMs() + timeout_ms;
  if (leftovers == "wait") plan.leftovers = Leftovers::kWait;
  if (leftovers == "release") plan.leftovers = Leftovers::kRelease;
  return plan;
}

Napi::Object EventToJs(Napi::Env env, const Event& event) {
  Napi::Object object = Napi::Object::New(env);
  if (event.type != Event::Type::kRootExit) {
    object.Set("type", event.type == Event::Type::kTimeout ? "timeout" : "gone");
    return object;
  }
  object.Set("type", "root-exit");
  object.Set("exitCode", event.exit_code);
  object.Set("terminated", event.terminated);
  object.Set("othersRemain", event.others_remain);
  return object;
}

// One job of spawnInJob. The methods that look at the job or end it are for the time between start and close.
class JobLink : public Napi::ObjectWrap<JobLink> {
 public:
  explicit JobLink(const Napi::CallbackInfo& info) : ObjectWrap(info) {}

  Napi::Value ListenForCarrier(const Napi::CallbackInfo&) {
    return Guarded(Env(), [&] { return ToJs(Env(), carrier_.emplace().address()); });
  }

  // After a failure the caller closes the link, which ends a root that has started.
  Napi::Value Start(const Napi::CallbackInfo& info) {
    return Guarded(Env(), [&] {
      const auto request = info[0].As<Napi::Object>();
      Stdio stdio = ReadStdio(request);
      StartRoot(request, stdio);
      StartWatching(info[1].As<Napi::Function>());
      Napi::Object started = Napi::Object::New(Env());
      started.Set("pid", watch_->root().pid);
      started.Set("fds", ToJsArray(Env(), stdio.OpenHostEnds(), [](int fd) { return fd; }));
      return started;
    });
  }

  Napi::Value TakeEvents(const Napi::CallbackInfo&) {
    return ToJsArray(Env(), Live().TakeEvents(), [&](const Event& event) { return EventToJs(Env(), event); });
  }

  void Terminate(const Napi::CallbackInfo&) { Live().Terminate(); }

  Napi::Value TerminateRoot(const Napi::CallbackInfo&) {
    return Napi::Boolean::New(Env(), Live().TerminateRoot());
  }

  void AwaitTerminated(const Napi::CallbackInfo& info) { Live().AwaitTerminated(info[0].ToNumber()); }

  Napi::Value IsReleased(const Napi::CallbackInfo&) { return Napi::Boolean::New(Env(), Live().IsReleased()); }

  Napi::Value Members(const Napi::CallbackInfo&) { return ToMembers(Live().job().DescribeWorkers()); }

  Napi::Value EndedLeftovers(const Napi::CallbackInfo&) { return ToMembers(Live().leftovers()); }

  Napi::Value Usage(const Napi::CallbackInfo&) {
    const Process& root = Live().root();
    double resident_bytes = 0;
    double cpu_ms = 0;
    // An exited root's handle still tells its time and its peak.
    for (const ProcessFacts& member : watch_->job().DescribeWorkers()) {
      resident_bytes += member.resident_bytes;
      if (member.pid != root.pid) cpu_ms += Note(member).cpu_ms;
    }
    seen_cpu_ms_ = std::max(seen_cpu_ms_, cpu_ms + Note(root.Describe()).cpu_ms);
    const double counted_cpu_ms = watch_->job().CpuMs();
    Napi::Object usage = Napi::Object::New(Env());
    usage.Set("cpuMs", std::max(counted_cpu_ms, seen_cpu_ms_));
    usage.Set("residentBytes", resident_bytes);
    usage.Set("peakResidentBytes", peak_resident_bytes_);
    // Wine keeps no account of a job's time.
    usage.Set("complete", counted_cpu_ms > 0 || seen_cpu_ms_ == 0);
    return usage;
  }

  void SetReferenced(const Napi::CallbackInfo& info) {
    if (!announce_) return;
    if (info[0].ToBoolean()) {
      announce_.Ref(Env());
    } else {
      announce_.Unref(Env());
    }
  }

  void Close(const Napi::CallbackInfo&) {
    if (keeper_) keeper_->Dismiss();
    if (carrier_) carrier_->Dismiss();
    OnEnvironmentEnd();
    pin_.Drop();
  }

  // What the host's death would do: the job closes unless a keeper holds it, and that keeper takes over.
  void OnEnvironmentEnd() {
    if (watch_) watch_->Cancel();
    if (watcher_.joinable()) watcher_.join();
    if (announce_) std::exchange(announce_, {}).Release();
    watch_.reset();
    keeper_.reset();
    carrier_.reset();
  }

 private:
  Stdio ReadStdio(Napi::Object request) {
    if (carrier_) carrier_->Meet(request.Get("carrierPid").ToNumber().Uint32Value());
    const auto entries = request.Get("stdio").As<Napi::Array>();
    Stdio stdio;
    for (uint32_t fd = 0; fd < entries.Length(); fd++) {
      const Napi::Value entry = entries.Get(fd);
      const std::string kind = entry.ToString();
      if (entry.IsNumber()) {
        stdio.AddHostDescriptor(entry.ToNumber());
      } else if (kind == "carried" && carrier_) {
        stdio.Add(carrier_->Take(fd));
      } else if (kind == "ignore") {
        stdio.AddNothing();
      } else {
        stdio.AddPipe(kind == "overlapped");
      }
    }
    return stdio;
  }

  void StartRoot(Napi::Object request, const Stdio& stdio) {
    watch_ = std::make_unique<Watch>(Job::Create(Flag(request, "allowBreakaway")));
    const std::wstring keeper_path = ToWide(request.Get("keeperPath"));
    if (!keeper_path.empty()) keeper_.emplace(keeper_path);
    const bool hide = Flag(request, "hide");
    Process root = StartProcess({ToWide(request.Get("program")), ToWide(request.Get("commandLine")),
                                 ToWide(request.Get("environment")), ToWide(request.Get("cwd")),
                                 ConsoleFlags(stdio, Flag(request, "terminal"), hide), hide},
                                stdio, &watch_->job());
    const Plan plan = ReadPlan(request);
    if (keeper_) keeper_->Entrust(watch_->job(), root, plan);
    watch_->Follow(std::move(root), plan);
  }

  void StartWatching(Napi::Function on_events) {
    announce_ = Napi::ThreadSafeFunction::New(Env(), on_events, "spawn-in-job", 0, 1);
    // Clean-up hooks run newest first, so the watcher is joined before the runtime takes `announce_` away.
    pin_.Hold(this);
    try {
      watcher_ = std::thread([this] {
        while (watch_->Wait()) {
          if (watch_->Advance()) announce_.NonBlockingCall();
        }
      });
    } catch (const std::system_error&) {
      throw OsError("CreateThread", ERROR_NO_SYSTEM_RESOURCES);
    }
  }

  Watch& Live() {
    if (!watch_) throw ToJsError(Env(), OsError("JobLink", ERROR_INVALID_HANDLE));
    return *watch_;
  }

  ProcessFacts Note(ProcessFacts member) {
    peak_resident_bytes_ = std::max(peak_resident_bytes_, member.peak_resident_bytes);
    return member;
  }

  Napi::Value ToMembers(const std::vector<ProcessFacts>& members) {
    return ToJsArray(Env(), members, [&](const ProcessFacts& member) { return ToJs(Env(), Note(member)); });
  }

  std::unique_ptr<Watch> watch_;
  std::optional<Keeper> keeper_;
  std::optional<Carrier> carrier_;
  Napi::ThreadSafeFunction announce_;
  std::thread watcher_;
  Pin<JobLink> pin_;
  double peak_resident_bytes_ = 0;
  double seen_cpu_ms_ = 0;
};

}  // namespace

Napi::Function DefineJobLink(Napi::Env env) {
  return JobLink::DefineClass(env, "JobLink",
                              {
                                  JobLink::InstanceMethod<&JobLink::ListenForCarrier>("listenForCarrier"),
                                  JobLink::InstanceMethod<&JobLink::Start>("start"),
                                  JobLink::InstanceMethod<&JobLink::TakeEvents>("takeEvents"),
                                  JobLink::InstanceMethod<&JobLink::Terminate>("terminate"),
                                  JobLink::InstanceMethod<&JobLink::TerminateRoot>("terminateRoot"),
                                  JobLink::InstanceMethod<&JobLink::AwaitTerminated>("awaitTerminated"),
                                  JobLink::InstanceMethod<&JobLink::IsReleased>("isReleased"),
                                  JobLink::InstanceMethod<&JobLink::Members>("members"),
                                  JobLink::InstanceMethod<&JobLink::EndedLeftovers>("leftovers"),
                                  JobLink::InstanceMethod<&JobLink::Usage>("usage"),
                                  JobLink::InstanceMethod<&JobLink::SetReferenced>("setReferenced"),
                                  JobLink::InstanceMethod<&JobLink::Close>("close"),
                              });
}

}  // namespace sij
