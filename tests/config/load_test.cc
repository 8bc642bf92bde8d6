#include "config/load.h"

#include <doctest/doctest.h>

#include "base/ascii.h"
#include "base/digest.h"
#include "config/warnings.h"
#include "inspect/inspector.h"
#include "tests/config/fixtures.h"
#include "tls/origin_trust.h"

namespace exeat::config {
namespace {

using namespace std::chrono_literals;
using Outcome = policy::Decision::Outcome;

constexpr std::string_view kWhole = R"(version: 1
workers: 2
listen:
  - {mode: proxy, address: "localhost:8080"}
  - {mode: transparent, address: "[::1]:8443", profile: coder}
origins:
  addresses: {Git.Corp.Test.: "127.0.0.1:9443", b.test: 10.0.0.1}
  resolvers: [192.0.2.53]
timeouts: {connect: 5s, silence: 1h, head: 2, idle: 500ms, drain: 1m}
vault: {key_file: keys/master}
ca: {certificate: ca.pem, key: /keys/ca.key}
credentials:
  github:
    type: static
    secret: work-token
    hosts: [github.com, "https://API.github.com/"]
    header: Authorization
    format: "Bearer {}"
    basic_user: {GitHub.com: x-access-token}
    env: GITHUB_TOKEN
profiles:
  coder:
    limits: {connections: 5000, buffer: 64 MiB}
    uninspectable: log
    rules:
      - allow: api.github.com/repos/acme/**
        credential: github
        foreign: replace
        private_addresses: yes
      - allow: github.com
        credential: github
      - ask: DELETE api.github.com
      - deny: api.github.com/repos/acme/*/keys/**
)";

// The first rule is on line 6.
std::string with_rules(std::string_view rules) {
  return fmt::format(
      "credentials:\n  key: {{hosts: [a.test], header: x-key, env: KEY}}\n"
      "profiles:\n  default:\n    rules:\n    {}\n",
      rules);
}

std::string with_credential(std::string_view keys) {
  return fmt::format("credentials:\n  key: {{{}}}\n", keys);
}

std::string utf16(std::string_view ascii, bool little_endian) {
  std::string bytes;
  for (const char c : ascii) bytes += little_endian ? std::string{c, '\0'} : std::string{'\0', c};
  return bytes;
}

std::string with_line_ends(std::string_view text, std::string_view end) {
  std::string out;
  while (!text.empty()) out.append(take_until(text, '\n')).append(end);
  return out;
}

TEST_CASE_FIXTURE(Folder, "every setting reaches the snapshot") {
  const auto snapshot = accepted(kWhole);
  CHECK(snapshot->file == path() + "/exeat.yaml");
  CHECK(snapshot->revision == sha256(kWhole).hex().substr(0, 12));
  CHECK(snapshot->workers == 2);
  CHECK(snapshot->listeners.at(0).address.to_string() == "127.0.0.1:8080");
  CHECK(snapshot->listeners.at(1) ==
        Listener{Listener::Mode::kTransparent, *SocketAddress::parse("[::1]:8443"), "coder"});
  CHECK(snapshot->origins.addresses.at("git.corp.test").port == 9443);
  CHECK(snapshot->origins.addresses.at("b.test").port == 0);
  CHECK(snapshot->origins.resolvers.at(0).to_string() == "192.0.2.53:53");
  const Timeouts& timeouts = snapshot->timeouts;
  CHECK(std::vector{timeouts.connect, timeouts.silence, timeouts.head, timeouts.idle,
                    timeouts.drain} == std::vector<Duration>{5s, 1h, 2s, 500ms, 1min});
  CHECK(snapshot->master_key.file == path() + "/keys/master");
  CHECK(snapshot->ca == ImportedCa{path() + "/ca.pem", "/keys/ca.key"});

  const Profile& coder = *snapshot->profiles.at("coder");
  CHECK(coder.limits.connections == 5000);
  CHECK(coder.limits.requests == 5000);
  CHECK(coder.limits.buffer_bytes == 64 * 1024 * 1024);
  CHECK(coder.detectors->uninspectable() == inspect::Uninspectable::kLog);
  CHECK(decide(coder, "DELETE", "api.github.com", "/repos/acme/x").outcome == Outcome::kAsk);

  const policy::Rule& rule = *decide(coder, "GET", "api.github.com", "/repos/acme/x").rule;
  CHECK(rule.source == "exeat.yaml:26");
  CHECK(rule.foreign == policy::Foreign::kReplace);
  CHECK(rule.private_addresses);
  CHECK(coder.credentials == std::vector{rule.credential});
  CHECK(rule.credential->secret == SecretRef{"work-token", ""});
  CHECK(rule.credential->prefix == "Bearer ");
  CHECK(rule.credential->placeholder == policy::placeholder_for("github"));
  CHECK(*rule.credential->basic_user_on(*Host::parse("github.com")) == "x-access-token");
}

TEST_CASE_FIXTURE(Folder, "the starter config allows nothing, and its examples are valid") {
  const auto snapshot = accepted(starter_text());
  CHECK(snapshot->listeners ==
        std::vector<Listener>{{.address = *SocketAddress::parse("127.0.0.1:8080")}});
  CHECK(snapshot->profiles.at("default")->rules.rules().empty());

  std::string uncommented;
  for (std::string_view rest = starter_text(); !rest.empty();) {
    const std::string_view line = take_until(rest, '\n');
    uncommented.append(line.substr(line.starts_with("#  ") ? 1 : 0)) += '\n';
  }
  CHECK(accepted(uncommented)->profiles.at("default")->credentials.size() == 2);
}

TEST_CASE_FIXTURE(Folder, "a file works however an editor saved it") {
  const std::string crlf = with_line_ends(kWhole, "\r\n");
  for (const std::string& bytes :
       {"\xEF\xBB\xBF" + crlf, with_line_ends(kWhole, "\r"), with_line_ends(kWhole, " \t\n"),
        "\xFF\xFE" + utf16(crlf, true), "\xFE\xFF" + utf16(crlf, false), utf16(crlf, true),
        std::string(trim(kWhole)), crlf + "\t\n\t# caf\xE9\n...\n"}) {
    const auto snapshot = accepted(bytes);
    const policy::Rule& last = snapshot->profiles.at("coder")->rules.rules().back();
    CHECK(last.text == "api.github.com/repos/acme/*/keys/**");
    CHECK(last.source == "exeat.yaml:33");
  }
}

TEST_CASE_FIXTURE(Folder, "a rule works however a person typed it") {
  const auto snapshot = accepted(
      with_rules("- allow: get, head\tHTTPS://A.Test.:443/x\n    - allow: '*.B\u00DCcher.test'\n"
                 "    - allow: fa\u00DF.test\n    - {allow: 'GET,PUT c.test'}"));
  const Profile& profile = *snapshot->profiles.at("default");
  CHECK(decide(profile, "HEAD", "a.test", "/x").outcome == Outcome::kAllow);
  CHECK(decide(profile, "GET", "www.xn--bcher-kva.test").outcome == Outcome::kAllow);
  CHECK(decide(profile, "GET", "xn--fa-hia.test").outcome == Outcome::kAllow);
  CHECK(decide(profile, "PUT", "c.test").outcome == Outcome::kAllow);
}

TEST_CASE_FIXTURE(Folder, "by default a model may think for over ten minutes") {
  CHECK(accepted(starter_text())->timeouts.silence > 10min);
}

TEST_CASE_FIXTURE(Folder, "empty sections mean the defaults") {
  const auto snapshot = accepted(
      "---\nlisten:\norigins:\n  addresses:\ntimeouts: {}\nvault:\nca:\ncredentials:\n"
      "profiles:\n  a:\n  b:\n    rules: []\n    inspect:\n    limits:\n");
  CHECK(snapshot->profiles.size() == 3);
  CHECK(snapshot->listeners.empty());
  CHECK(snapshot->master_key == vault::KeySource());
  CHECK_FALSE(snapshot->ca.has_value());
  CHECK(snapshot->profile("defualt").error().message ==
        "unknown profile 'defualt'; did you mean 'default'?");
}

TEST_CASE_FIXTURE(Folder, "profiles share rules by alias, and detectors by pattern list") {
  const auto snapshot = accepted(R"(profiles:
  a:
    rules: &rules [{allow: a.test}]
    inspect: &patterns [{name: id, pattern: 'CUST-\d{8}', direction: request, action: redact}]
  b: {rules: *rules, inspect: *patterns}
)");
  const Profiles& profiles = snapshot->profiles;
  CHECK(decide(*profiles.at("b"), "GET", "a.test").outcome == Outcome::kAllow);
  CHECK(profiles.at("a")->detectors == profiles.at("b")->detectors);
  CHECK(profiles.at("a")->detectors != profiles.at("default")->detectors);
}

TEST_CASE_FIXTURE(Folder, "no credential's name makes its placeholder trip a detector") {
  const auto snapshot = accepted("version: 1");
  const inspect::SecretSet secrets;
  inspect::Findings findings;
  const inspect::Inspector inspector(*snapshot->profiles.at("default")->detectors, secrets,
                                     findings);
  for (const std::string prefix :
       {"sk", "sk-ant-api03-", "sk-proj-", "ghp_", "hf_", "AKIA", "xoxb-"}) {
    const std::string placeholder =
        policy::placeholder_for(prefix + "Q7wE2rT9yU4iO1pA6sD3fG8hJ5kL0zXcVbNm");
    CHECK(inspector.for_the_record(placeholder) == placeholder);
  }
}

TEST_CASE_FIXTURE(Folder, "the vault's key has one source") {
  using Words = std::vector<std::string>;
  CHECK(accepted("vault: {key_command: [op, read, '']}")->master_key.command ==
        Words{"op", "read", ""});
  CHECK(accepted("vault: {key_command: cat k}")->master_key.command ==
        Words{"/bin/sh", "-c", "cat k"});
  CHECK(accepted("vault: {passphrase: true}")->master_key.kind ==
        vault::KeySource::Kind::kPassphrase);
  refused("vault: {passphrase: true, key_file: k}", 1, "keep one of");
  refused("vault: {passphrase: hunter2}", 1, "true or false");
}

TEST_CASE_FIXTURE(Folder, "extra roots are read and checked") {
  const std::string roots = tls::system_roots_pem();
  write("roots.pem", roots);
  write("junk.pem", "not a certificate");
  CHECK(accepted("origins: {ca_files: roots.pem}")->origins.extra_roots == std::vector{roots});
  refused("origins:\n  ca_files:\n    - roots.pem\n    - junk.pem", 4, "junk.pem");
  refused("origins: {ca_files: [none.pem]}", 1, "cannot read");
}

TEST_CASE_FIXTURE(Folder, "broken YAML is refused with its cause") {
  refused("# nothing\n", 1, "empty");
  refused("workers: 1\nversion: 1\nworkers: 2\n", 3, "duplicate key 'workers', first on line 1");
  refused("version: 1\n---\nworkers: 2\n", 2, "second YAML document");
  refused("profiles:\n\tdefault:\n", 2, "tab");
  refused("version: 1\nworkers: 1\x04\n", 2, "control character");
  refused("\xFF\xFEv", 1, "UTF-16");
  refused("version: 1\nworkers: '2\nlisten:\n", 2, "never closed");
  refused("listen: [\n", 1, "close each");
  refused("workers: \"\\d\"\n", 1, "single quotes");
  refused("workers: !two 2\n", 1, "tag");
  refused("profiles:\n\u00A0\u00A0default:\n", 2, "no-break");
  refused("a: &a {b: 1}\nc: {<<: *a}\n", 2, "merge keys");
  refused("version:\u00A01\nlisten:\n", 1, "no-break");
  refused("```yaml\nversion: 1\n```\n", 1, "code fence");
  refused("  version: 1\nworkers: 2\n", 2, "indentation");
  refused("a: &a [*a]\n", 1, "its own anchor");
  refused("a: " + std::string(100, '[') + std::string(100, ']'), 1, "nested");
  refused("- version: 1\n", 1, "not a list");
  refused(with_rules("- allow: *.a.test"), 6, "put it in quotes");
  refused(with_rules("- allow: *"), 6, "put it in quotes");
  refused(with_rules("- allow: \u201Ca.test\u201D"), 6, "curly quotes");
  refused(with_rules("- {allow: GET,HEAD a.test}"), 6, "has a comma");
  refused(with_rules("- allow:a.test"), 6, "space after the colon");
}

TEST_CASE_FIXTURE(Folder, "an alias bomb meets a limit") {
  std::string bomb = "{k0: &a0 [x, x, x]";
  for (int i = 1; i < 25; ++i) bomb += fmt::format(", k{0}: &a{0} [*a{1}, *a{1}, *a{1}]", i, i - 1);
  refused(bomb + "}", 1, "aliases");
}

TEST_CASE_FIXTURE(Folder, "a wrong key or value is refused with the nearest spelling") {
  refused("version: 2\nnovelty: 1", 1, "version 1");
  refused("version: 1\nprofils:\n", 2, "unknown key 'profils'; did you mean 'profiles'?");
  refused("workers: [1]", 1, "not a list");
  refused("workers: 0", 1, "from 1 to 1024");
  refused("workers:\nversion: 1", 1, "no value");
  refused("timeouts: {idle: soon}", 1, "not a duration");
  refused("timeouts: {idle: 0}", 1, "zero");
  refused("ca: {certificate: a.pem}", 1, "'key' is missing");
  refused("ca: {certificate: a.pem, key: '-----BEGIN hunter2'}", 1, "file's name");
  refused("profiles: {a b: }", 1, "cannot be a name");
  refused("profiles: {a: {uninspectable: blok}}", 1, "did you mean 'block'?");
  refused("profiles: {a: {limits: {buffer: 512}}}", 1, "1MiB");
  refused("profiles: {a: {inspect: [{name: x, pattern: '('}]}}", 1, "(");
  refused("profiles: {a: {inspect: [{name: x, pattern: ab}, {name: x, pattern: cd}]}}", 1, "two");
  refused("origins: {addresses: {a.test: b.test}}", 1, "not an IP address");
  refused("origins: {addresses: {a.test: 10.0.0.1, A.test: 10.0.0.2}}", 1, "duplicate");
  refused("origins: {addresses: {'*.a.test': 10.0.0.1}}", 1, "whole names");
}

TEST_CASE_FIXTURE(Folder, "listeners for people are kept apart from those for sandboxes") {
  const auto snapshot = accepted(
      "listen: [{mode: metrics, address: '127.0.0.1:1'}, {mode: API, address: '127.0.0.1:2'}]");
  CHECK(snapshot->listeners.empty());
  CHECK(snapshot->services.at(1).mode == Service::Mode::kApi);
  refused("listen: [{mode: api, address: '0.0.0.0:1'}, {address: '127.0.0.1:1'}]", 1,
          "duplicate listener");
  refused("listen: [{mode: api, address: '127.0.0.1:1', certificate: a.pem}]", 1,
          "'key' is missing");
  refused("listen: [{mode: metrics, address: '127.0.0.1:1', profile: default}]", 1,
          "unknown key 'profile'");
}

TEST_CASE_FIXTURE(Folder, "a listener that cannot work is refused") {
  refused("listen:\n- address: :8080", 2, "127.0.0.1:8080 for this machine");
  refused("listen:\n- address: 8080", 2, "0.0.0.0:8080 for every");
  refused("listen:\n- address: 127.0.0.1", 2, "no port");
  refused("listen:\n- address: 127.0.0.1:70000", 2, "65535");
  refused("listen:\n- 127.0.0.1:80", 2, "a listener has keys");
  refused("listen:\n- {mode: transparent, address: '127.0.0.1:1'}", 2, "needs a 'profile'");
  refused("listen:\n- {address: '127.0.0.1:1', profile: defalt}", 2, "did you mean 'default'?");
  refused("listen:\n- address: 0.0.0.0:1\n- address: localhost:1", 3, "duplicate listener");
}

TEST_CASE_FIXTURE(Folder, "a credential that cannot work, or could go to anybody, is refused") {
  for (const std::string host : {"*.com", "*.co.uk", "*.github.io", "*.compute.amazonaws.com"}) {
    refused(with_credential("header: k, hosts: ['" + host + "']"), 2, "public suffix");
  }
  for (const std::string header : {"Host", "content-length", "Connection", "Proxy-Authorization"}) {
    refused(with_credential("hosts: a.test, header: " + header), 2, "cannot carry a credential");
  }
  refused(with_credential("header: k, hosts: ['*']"), 2, "every host");
  refused(with_credential("header: k, hosts: ['http://a.test']"), 2, "TLS");
  refused(with_credential("header: k, hosts: [a.test/v1]"), 2, "remove the path");
  refused(with_credential("header: k, hosts: []"), 2, "empty");
  refused(with_credential("header: k"), 2, "'hosts' is missing");
  refused(with_credential("hosts: a.test"), 2, "'header' is missing");
  refused(with_credential("hosts: a.test, header: 'Authorization: hunter2'"), 2, "'format'");
  const std::string valid = "header: k, hosts: ['*.a.test'], ";
  refused(with_credential(valid + "format: Bearer hunter2"), 2, "needs one {}");
  refused(with_credential(valid + "format: {}"), 2, "put it in quotes");
  refused(with_credential(valid + R"(format: "{}\r\nX: y")"), 2, "line break");
  refused(with_credential(valid + "env: KEY=hunter2"), 2, "name alone");
  refused(with_credential(valid + "env: https_proxy"), 2, "for itself");
  refused(with_credential(valid + "secret: hunter2/+="), 2, "never a value");
  refused(with_credential(valid + "basic_user: {b.test: me}"), 2, "not among the hosts");
  refused(with_credential(valid + "basic_user: 'me:hunter2'"), 2, "colon");
}

TEST_CASE_FIXTURE(Folder, "a rule that can never work is refused") {
  refused(with_rules("- {allow: 'http://a.test', credential: key}"), 6, "TLS");
  refused(with_rules("- {allow: b.test, credential: key}"), 6, "outside the hosts");
  refused(with_rules("- {allow: '*.test', credential: key}"), 6, "outside the hosts");
  refused(with_rules("- allow: a.test\n      credential: kye"), 7, "did you mean 'key'?");
  refused(with_rules("- allow: a.test/x?key=hunter2"), 6, "query");
  refused(with_rules("- alow: a.test"), 6, "did you mean 'allow'?");
  refused(with_rules("- allow: a.test\n      deny: a.test/x"), 7, "only one of");
  refused(with_rules("- allow: a.test\n    - credential: key"), 7, "no allow, ask or deny");
  refused(with_rules("- {deny: a.test, credential: key}"), 6, "only an allow");
  refused(with_rules("- {allow: a.test, foreign: keep}"), 6, "without a 'credential'");
  refused(with_rules("- allow: a.test\n    - {allow: a.test/x, credential: key}"), 7,
          "'allow: a.test' (exeat.yaml:6) hides");
  refused(R"(credentials:
  a: {hosts: ['a.test:8443'], header: k}
profiles: {p: {rules: [{allow: a.test, credential: a}]}})",
          3, "port 443");
  refused(R"(credentials:
  a: {hosts: [a.test], header: k, env: KEY}
  b: {hosts: [b.test], header: k, env: KEY}
profiles: {p: {rules: [{allow: a.test, credential: a}, {allow: b.test, credential: b}]}})",
          4, "both put their placeholder in KEY");
}

TEST_CASE_FIXTURE(Folder, "a deny can shut off a rule that has a credential") {
  const auto snapshot =
      accepted(with_rules("- deny: a.test\n    - {allow: a.test, credential: key}"));
  CHECK(decide(*snapshot->profiles.at("default"), "GET", "a.test").outcome ==
        Outcome::kDeniedByRule);
}

TEST_CASE_FIXTURE(Folder, "rules that are likely mistakes get a warning") {
  const std::vector<std::string> lines = warnings(*accepted(
      with_rules("- deny: https://a.test/\n    - allow: 10.0.0.1\n    - allow: 169.254.169.254\n"
                 "    - {allow: 10.0.0.2, private_addresses: true}\n    - deny: 10.0.0.3")));
  REQUIRE(lines.size() == 3);
  CHECK(lines[0].starts_with("exeat.yaml:6: 'https://a.test/' matches only the path /"));
  CHECK(lines[1].starts_with("exeat.yaml:7: 10.0.0.1 is a private address"));
  CHECK(lines[2].ends_with("no rule opens"));
}

}  // namespace
}  // namespace exeat::config
