#include "cli/launch/launch.h"

#include <climits>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/digest.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/random.h"
#include "cli/access.h"
#include "cli/launch/launch_plan.h"
#include "cli/launch/run_secrets.h"
#include "cli/launch/transfer.h"
#include "cli/on_demand_gateway.h"
#include "cli/output.h"
#include "sandbox-launcher/images/trust.h"
#include "sandbox-launcher/supervisor/spawner.h"

namespace exeat::cli {
namespace {

using launcher::Backend;
using launcher::SupervisorLink;

// So that a new spare does not take the processor from the sandbox that it replaces.
constexpr Duration kRefillDelay{150};

struct Started {
  SupervisorLink supervisor;
  SupervisorLink::Welcome welcome;
};

Result<Started> start_guest(const LaunchPlan& plan, const launcher::Spawner& spawner) {
  const uint64_t pool = plan.snapshot ? 0 : plan.settings.pool;
  if (auto spare = spawner.claim(pool)) {
    return Started{std::move(spare->first), std::move(spare->second)};
  }
  SupervisorLink supervisor = EXEAT_TRY(spawner.spawn());
  Result<SupervisorLink::Welcome> welcome = supervisor.await_welcome();
  if (welcome) return Started{std::move(supervisor), std::move(*welcome)};
  supervisor.leave();
  if (!plan.snapshot) return welcome.error();
  return fail(
      "cannot restore the snapshot '{}', which may be damaged or need the processor and the {} "
      "that made it: {}",
      plan.options.snapshot, plan.snapshot->monitor, welcome.error().message);
}

Result<const Backend*> backend_that_booted(const LaunchPlan& plan,
                                           const SupervisorLink::Welcome& welcome) {
  for (const std::unique_ptr<Backend>& backend : plan.boot.backends) {
    if (plan.boot.backends.size() == 1 || backend->key() == welcome.key) return backend.get();
  }
  return fail("a program changed while the sandbox booted; try again");
}

json::object details_of(const LaunchPlan& plan, const Backend::Traits& traits,
                        const SupervisorLink::Welcome& welcome) {
  const launcher::Shape& shape = plan.blueprint().shape;
  json::object details{{"supervisor", welcome.supervisor},
                       {"isolation", traits.isolation},
                       {"accelerator", traits.accelerator},
                       {"backend", traits.name},
                       {"image", plan.blueprint().image.digest},
                       {"kernel", traits.kernel},
                       {"network", launcher::Network::describe(traits.network())},
                       {"start", welcome.start},
                       {"cpus", shape.cpus},
                       {"memory", shape.memory},
                       {"disk", shape.disk},
                       {"processes", shape.processes},
                       {"variables", names_of(plan.facts.variables)},
                       {"allow", as_texts(plan.options.allow)},
                       {"presets", as_texts(plan.options.presets)}};
  if (plan.snapshot) {
    const json::value& heritage = plan.snapshot->heritage;
    details.insert({{"snapshot", plan.options.snapshot},
                    {"parent", text_at(heritage, "parent")},
                    {"names", text_at(heritage, "names")}});
  }
  return details;
}

json::object application_of(const LaunchOptions& options, json::object details,
                            const std::vector<RunSecret>& secrets) {
  json::array values;
  for (const RunSecret& secret : secrets) {
    values.push_back(json::object{{"env", secret.variable},
                                  {"hosts", as_texts(secret.hosts)},
                                  {"value", to_base64(secret.value).reveal()}});
  }
  details["secrets"] = std::move(values);
  return {{"launch", std::move(details)},     {"labels", labels_of(options.labels)},
          {"marks", as_texts(options.marks)}, {"profile", as_text(options.profile)},
          {"name", as_text(options.name)},    {"user", as_text(options.user)}};
}

// Makes the guest this sandbox, and no other.
Result<> personalise(LiveSandbox& sandbox, const Backend& backend, const std::string& authorities,
                     bool is_clone) {
  launcher::Settings settings{.hostname = sandbox.name.substr(0, HOST_NAME_MAX)};
  const std::string digest = sha256(authorities).hex();
  if (std::exchange(sandbox.facts.authorities, digest) != digest) {
    settings.files = EXEAT_TRY(
        launcher::trust_files(sandbox.context.home, backend.blueprint().image, authorities));
  }
  const std::string own_line = fmt::format("127.0.1.1 {}\n", settings.hostname);
  settings.files.push_back({"/etc/hostname", settings.hostname + '\n'});
  settings.files.push_back({"/etc/hosts",
                            is_clone ? own_line : "127.0.0.1 localhost\n::1 localhost\n" + own_line,
                            is_clone});
  settings.files.insert(settings.files.end(), backend.traits().files.begin(),
                        backend.traits().files.end());
  if (backend.traits().is_vm()) {
    settings.clock = wall_now();
    settings.entropy = random_bytes(launcher::kEntropySize);
  }
  return EXEAT_TRY(sandbox.dial()).apply(settings);
}

Result<> set_up(LiveSandbox& sandbox, const LaunchPlan& plan, const Backend& backend,
                const json::value& admission, bool stays) {
  const SupervisorLink::Terms terms{plan.settings.lifetime, plan.settings.idle_timeout,
                                    plan.settings.patience};
  EXEAT_TRY(sandbox.supervisor.assign(sandbox.id, terms));
  sandbox.facts.placeholders = variables_at(admission, "env");
  sandbox.facts.monitor = backend.traits().name;
  sandbox.facts.accelerator = backend.traits().accelerator;
  sandbox.facts.kernel = backend.traits().kernel;
  EXEAT_TRY(personalise(sandbox, backend, text_at(admission, "ca_certificate"),
                        plan.snapshot.has_value()));
  if (!plan.options.variables.empty()) EXEAT_TRY(refuse_secrets(sandbox, plan.facts.variables));
  if (plan.snapshot) sandbox.manifest = plan.snapshot->manifest();
  if (!plan.workspace.empty()) EXEAT_TRY(bring_workspace_in(sandbox, plan.workspace));
  return sandbox.supervisor.settle(sandbox.facts.to_json(), sandbox.manifest, terms, stays);
}

}  // namespace

Result<LiveSandbox> launch(const Context& context, const LaunchOptions& options, bool stays) {
  std::vector<RunSecret> secrets =
      EXEAT_TRY(take_secrets(options.secrets, options.labels, options.secrets_on_stdin));
  LaunchPlan plan = EXEAT_TRY(LaunchPlan::check(context, options));
  GatewayCalls gateway(context, EXEAT_TRY(connect_or_start_gateway(context)));
  EXEAT_TRY(plan.complete(context, gateway));

  SupervisorGateway for_supervisor(context);
  const launcher::Spawner spawner(context.home, plan.boot, for_supervisor,
                                  [&secrets] { secrets.clear(); });
  Started started = EXEAT_TRY(start_guest(plan, spawner));
  // Before the secrets are copied into a request, and so into memory that a spare would keep.
  if (!plan.snapshot) EXEAT_TRY(spawner.fill(plan.settings.pool, kRefillDelay));
  if (!plan.snapshot) plan.facts.authorities = started.welcome.authorities;
  const Backend& backend = *EXEAT_TRY(backend_that_booted(plan, started.welcome));

  const Result<json::value> admission = gateway.call(
      "POST", "/v1/sandboxes",
      application_of(plan.options, details_of(plan, backend.traits(), started.welcome), secrets));
  if (!admission) {
    started.supervisor.leave();
    return admission.error();
  }
  for (const std::string& note : started.welcome.notes) report(note);
  if (!backend.traits().warning.empty()) report("warning: " + backend.traits().warning);
  LiveSandbox sandbox{context,
                      std::move(gateway),
                      std::move(started.supervisor),
                      text_at(*admission, "id"),
                      text_at(*admission, "name"),
                      plan.facts,
                      plan.settings};
  const Result<> ready = set_up(sandbox, plan, backend, *admission, stays);
  if (ready) return sandbox;
  static_cast<void>(
      sandbox.end({.reason = "failed", .status = kRunFailure, .brings_files_back = false}));
  sandbox.supervisor.leave();
  return ready.error();
}

Result<int> sandbox_warm(const Context& context, const LaunchOptions& options) {
  fill_closed_streams();
  LaunchPlan plan = EXEAT_TRY(LaunchPlan::check(context, options));
  GatewayCalls gateway(context, EXEAT_TRY(connect_or_start_gateway(context)));
  EXEAT_TRY(plan.complete(context, gateway));
  const uint32_t size = plan.settings.pool;
  if (size == 0) return fail("the profile keeps no pool; give it one with: sandbox: {{pool: 2}}");
  SupervisorGateway for_supervisor(context);
  const launcher::Spawner spawner(context.home, plan.boot, for_supervisor, [] {});
  std::vector<SupervisorLink> spares = EXEAT_TRY(spawner.fill(size, Duration()));
  for (SupervisorLink& spare : spares) EXEAT_TRY(spare.await_welcome());
  const uint64_t ready = spawner.await_full(size);
  return print_outcome(context, json::object{{"ready", ready}},
                       fmt::format("{} of {} are ready.", ready, size));
}

}  // namespace exeat::cli
