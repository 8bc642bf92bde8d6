#include "admin/route_table.h"

#include <array>

namespace exeat::admin {
namespace {

using enum Role;

constexpr Role kLaunchers = kAdmin | kLauncher;
constexpr Role kApprovers = kAdmin | kApprover | kConsole;
constexpr Role kReaders = kAdmin | kAuditor | kConsole;
constexpr Role kEveryone = kLaunchers | kApprovers | kReaders;

constexpr auto kRoutes = std::to_array<Route>({
    {"GET", "/v1/gateway", describe_gateway, kEveryone},
    {"POST", "/v1/gateway/reload", reload, kAdmin},
    {"POST", "/v1/gateway/give-way", give_way, kOwner},
    {"GET", "/v1/ca", describe_ca, kEveryone},
    {"POST", "/v1/ca/rotate", rotate_ca, kAdmin},
    {"GET", "/v1/secrets", list_secrets, kAdmin | kAuditor},
    {"PUT", "/v1/secrets/{name}", set_secret, kAdmin},
    {"DELETE", "/v1/secrets/{name}", remove_secret, kAdmin},
    {"POST", "/v1/secrets", import_secrets, kAdmin},
    {"GET", "/v1/secrets/{name}/versions", list_versions, kAdmin | kAuditor},
    {"POST", "/v1/secrets/{name}/rollback", roll_back_secret, kAdmin},
    {"POST", "/v1/vault/rotate-key", rotate_master_key, kAdmin},
    {"POST", "/v1/vault/backup", back_up, kAdmin},
    {"GET", "/v1/store", describe_store, kAdmin | kAuditor},
    {"POST", "/v1/store/gateways/{id}/retire", retire_gateway, kAdmin},
    {"GET", "/v1/grants", list_grants, kLaunchers | kAuditor},
    {"POST", "/v1/grants", open_grant, kLaunchers},
    {"DELETE", "/v1/grants/{id}", close_grant, kLaunchers},
    {"POST", "/v1/login", start_login, kAdmin},
    {"GET", "/v1/login", describe_login, kAdmin},
    {"POST", "/v1/login/answer", answer_login, kAdmin},
    {"GET", "/v1/sandboxes", list_sandboxes, kEveryone},
    {"POST", "/v1/sandboxes", add_sandbox, kLaunchers},
    {"POST", "/v1/sandboxes/create", create_sandbox, kLaunchers},
    {"GET", "/v1/sandboxes/{sandbox}", show_sandbox, kEveryone},
    {"DELETE", "/v1/sandboxes/{sandbox}", remove_sandbox, kLaunchers},
    {"POST", "/v1/sandboxes/{sandbox}/revoke", revoke_sandbox, kLaunchers | kConsole},
    {"POST", "/v1/sandboxes/{sandbox}/exec", execute, kLaunchers},
    {"POST", "/v1/sandboxes/{sandbox}/pause", pause_sandbox, kLaunchers},
    {"POST", "/v1/sandboxes/{sandbox}/resume", resume_sandbox, kLaunchers},
    {"GET", "/v1/sandboxes/{sandbox}/diff", diff_sandbox, kLaunchers},
    {"GET", "/v1/sandboxes/{sandbox}/file", read_from_sandbox, kLaunchers},
    {"PUT", "/v1/sandboxes/{sandbox}/file", write_to_sandbox, kLaunchers},
    {"POST", "/v1/sandboxes/{sandbox}/copy", copy_files, kAdmin},
    {"POST", "/v1/sandboxes/{sandbox}/snapshots", take_snapshot, kLaunchers},
    {"GET", "/v1/snapshots", list_snapshots, kLaunchers | kAuditor},
    {"DELETE", "/v1/snapshots/{name}", remove_snapshot, kLaunchers},
    {"POST", "/v1/pool", warm_pool, kLaunchers},
    {"GET", "/v1/images", list_images, kLaunchers | kAuditor},
    {"POST", "/v1/images/build", build_image, kAdmin},
    {"POST", "/v1/images/import", import_image, kAdmin},
    {"DELETE", "/v1/images/{image}", remove_image, kAdmin},
    {"GET", "/v1/doctor", run_doctor, kLaunchers},
    {"GET", "/v1/rules", list_rules, kReaders | kApprover},
    {"POST", "/v1/rules", add_rule, kAdmin | kConsole},
    {"DELETE", "/v1/rules/{id}", remove_rule, kAdmin | kConsole},
    {"GET", "/v1/approvals", list_approvals, kApprovers},
    {"GET", "/v1/approvals/{id}", show_approval, kApprovers},
    {"POST", "/v1/approvals/{id}/approve", approve_request, kApprovers},
    {"POST", "/v1/approvals/{id}/deny", deny_request, kApprovers},
    {"GET", "/v1/check", check_config, kAdmin | kAuditor},
    {"GET", "/v1/explain", explain_request, kLaunchers | kAuditor},
    {"GET", "/v1/presets", list_presets, kEveryone},
    {"GET", "/v1/presets/{name}", show_preset, kEveryone},
    {"GET", "/v1/detectors", list_detectors, kEveryone},
    {"POST", "/v1/scan", scan_bytes, kAdmin},
    {"GET", "/v1/learn", learn_rules, kAdmin | kAuditor},
    {"GET", "/v1/replay", replay_log, kAdmin | kAuditor},
    {"GET", "/v1/log", search_log, kReaders | kLauncher},
    {"GET", "/v1/log/stream", stream_log, kReaders | kLauncher},
    {"GET", "/v1/log/groups", group_log, kAdmin | kAuditor},
    {"GET", "/v1/audit", describe_audit, kAdmin | kAuditor},
    {"GET", "/v1/audit/verify", verify_log, kAdmin | kAuditor},
    {"GET", "/v1/audit/key", show_audit_key, kAdmin | kAuditor},
    {"GET", "/v1/audit/export", export_log, kAdmin | kAuditor},
    {"GET", "/v1/audit/report", report_on_log, kAdmin | kAuditor},
    {"POST", "/v1/audit/reindex", reindex_log, kAdmin},
    {"POST", "/v1/audit/holds", place_hold, kAdmin},
    {"DELETE", "/v1/audit/holds/{name}", release_hold, kAdmin},
    {"GET", "/v1/audit/bodies/{id}", read_bodies, kAdmin | kAuditor},
    {"POST", "/v1/audit/erase", erase_bodies, kAdmin},
    {"GET", "/v1/traffic", describe_traffic, kReaders},
    {"GET", "/v1/tokens", list_tokens, kAdmin | kAuditor},
    {"POST", "/v1/tokens", create_token, kAdmin},
    {"DELETE", "/v1/tokens/{name}", remove_token, kAdmin},
    {"GET", "/v1/caller", describe_caller, kEveryone},
    {"POST", "/v1/console", open_console, kOwner},
    {"POST", "/v1/console/enter", enter_console, kVisitor},
    {"GET", "/v1/openapi.json", show_description, kEveryone},
    {"GET", "/v1/schema.json", show_schema, kEveryone},
    {"GET", "/metrics", show_metrics, kAdmin | kAuditor},
    {"GET", "/healthz", show_health, kEveryone},
    {"GET", "/readyz", show_readiness, kEveryone},
    {"GET", "/v1/launching", describe_launching, kLaunchers},
    {"POST", "/v1/sandboxes/{sandbox}/attach", attach_sandbox, kOwner},
    {"POST", "/v1/sandboxes/{sandbox}/commands", start_command, kLaunchers},
    {"POST", "/v1/sandboxes/{sandbox}/command-results", end_command, kLaunchers},
    {"POST", "/v1/sandboxes/{sandbox}/events", note_event, kLaunchers},
    {"POST", "/v1/sandboxes/{sandbox}/screen", screen_files, kLaunchers},
    {"POST", "/v1/sandboxes/{sandbox}/cut-off", cut_off_sandbox, kLaunchers},
    {"POST", "/v1/sandboxes/{sandbox}/end", end_sandbox, kLaunchers},
});

}  // namespace

std::span<const Route> routes() { return kRoutes; }

}  // namespace exeat::admin
