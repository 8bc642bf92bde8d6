// The parts that start real programs. Shell scripts stand in for the image's recipe and for QEMU.

#include <doctest/doctest.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "sandbox-launcher/backends/initramfs.h"
#include "sandbox-launcher/host/embedded.h"
#include "sandbox-launcher/host/process.h"
#include "sandbox-launcher/host/storage.h"
#include "sandbox-launcher/images/image_store.h"
#include "sandbox-launcher/supervisor/boot.h"
#include "tests/support/scratch.h"

namespace exeat::launcher {
namespace {

using testing::check_error;
using testing::contains;
using testing::must;

constexpr std::string_view kRecipe = R"sh(
  echo built >>"${1%/*}/../builds"
  cd "$1" && shift && touch vmlinux stores
  { head -c 1024 /dev/zero; printf '\xe2\xe1\xf5\xe0'; head -c 64 /dev/zero; } >root.erofs
  echo "sha256:$(echo "$@" | cat - /dev/fd/3 | sha256sum | cut -c-64)" >digest
  for module in "${@:3}"; do echo "code of $module" >"$module.ko"; done
)sh";

TEST_CASE("a program gets only the variables and descriptors that it is given") {
  const UniqueFd inheritable(fcntl(STDERR_FILENO, F_DUPFD, 40));
  const std::string script =
      fmt::format("echo ${{HOME-no home}} $(cat) $(ls /dev/fd/{} 2>&1); false", inheritable.get());
  const Result<std::string> ran = run_to_end({{"/bin/sh", "-c", script}}, "input");
  REQUIRE_FALSE(ran.ok());
  CHECK(contains(ran.error().message, "no home input"));
  CHECK(contains(ran.error().message, "No such file"));
}

TEST_CASE("dropping a process ends all that it started") {
  Pipe output = must(Pipe::open());
  std::array<char, 16> bytes{};
  {
    const int writer = output.writer.get();
    const Process process =
        must(Process::start({.arguments = {"/bin/sh", "-c", "sleep 600 & echo up; wait"},
                             .descriptors = {writer, writer, writer}}));
    output.writer.reset();
    REQUIRE(read(output.reader.get(), bytes.data(), bytes.size()) == 3);
  }
  fcntl(output.reader.get(), F_SETFL, O_NONBLOCK);
  CHECK(read(output.reader.get(), bytes.data(), bytes.size()) == 0);
}

TEST_CASE("a missing program is named with its package") {
  check_error(find_program("no-such-program", "its-package"), "install the package its-package");
}

TEST_CASE("the default image is built once for each recipe") {
  const testing::Scratch scratch;
  const std::string cache = scratch.path("cache");
  const ImageStore store(cache, kRecipe);
  const Image image = must(store.find(""));
  CHECK(must(store.find("default")).folder == image.folder);
  CHECK(testing::contents(cache + "/builds") == "built\n");
  const std::string changed = std::string(kRecipe) + "# changed";
  CHECK(must(ImageStore(cache, changed).find("")).folder != image.folder);

  check_error(ImageStore(cache, "exit 1").find(""), "cannot make the sandbox image");
  unlink(image.root().c_str());
  check_error(store.find(""), "remove " + image.folder);
}

TEST_CASE("an image is found by its name or its digest, and a name moves") {
  const testing::Scratch scratch;
  const ImageStore store(scratch.path("cache"), kRecipe);
  const Image first = must(store.build({"make"}, "team/tools:1"));
  CHECK(must(store.find("team/tools:1")).digest == first.digest);
  const Image second = must(store.build({"golang"}, "team/tools:1"));
  CHECK(must(store.find("team/tools:1")).digest == second.digest);
  CHECK(must(store.find(first.digest.substr(7, 8))).digest == first.digest);

  check_error(store.build({"make;reboot"}, ""), "no name of a Debian package");
  check_error(store.find("../images"), "there is no image");
  CHECK(must(store.remove("team/tools:1")) == second.digest);
  CHECK(store.list().size() == 1);
}

TEST_CASE("a draft appears whole or not at all") {
  const testing::Scratch scratch;
  const std::string parent = scratch.path("parent");
  must(Draft::begin(parent));
  CHECK(std::filesystem::is_empty(parent));
  {
    const Draft draft = must(Draft::begin(parent));
    testing::overwrite(draft.path() + "/file", "bytes");
    CHECK(names_in(parent).empty());
    must(draft.commit("whole"));
  }
  CHECK(testing::contents(parent + "/whole/file") == "bytes");
}

TEST_CASE("the initramfs holds the agent and the modules") {
  const testing::Scratch scratch;
  const std::string archive =
      must(make_initramfs(must(ImageStore(scratch.path("cache"), kRecipe).find(""))));
  CHECK(guest_agent().starts_with("\177ELF"));
  CHECK(archive.find(guest_agent()) % 4 == 0);
  CHECK(archive.find("code of erofs") % 4 == 0);
  CHECK(contains(archive, "TRAILER!!!"));
}

class ScriptGuest : public Guest {
 public:
  explicit ScriptGuest(Process process) : process_(std::move(process)) {}
  Result<> pause() override { return {}; }
  Result<> resume() override { return {}; }
  Result<> save(const std::string& /*folder*/) override { return {}; }

 private:
  Process process_;
};

class ScriptBackend : public Backend {
 public:
  ScriptBackend(std::string_view name, std::string script, Duration deadline)
      : Backend({.name = name, .accelerator = "none", .boot_deadline = deadline}, {}),
        script_(std::move(script)) {}

  Result<std::unique_ptr<Guest>> start(const Start& start) const override {
    const int console = start.console;
    return std::make_unique<ScriptGuest>(must(Process::start(
        {.arguments = {"/bin/sh", "-c", script_}, .descriptors = {console, console, console}})));
  }

 private:
  std::string script_;
};

TEST_CASE("a back end that does not boot gives way to the next, and says why") {
  constexpr Duration kLong{60'000};
  BootPlan plan;
  Network network;
  plan.backends.push_back(std::make_unique<ScriptBackend>("hangs", "sleep 600", Duration(50)));
  plan.backends.push_back(std::make_unique<ScriptBackend>("dies", "echo no luck", kLong));
  check_error(boot(plan, network, -1), "its console says \"no luck\"");

  plan.backends.push_back(
      std::make_unique<ScriptBackend>("works", "echo exeat-agent: ready; sleep 600", kLong));
  const Booted booted = must(boot(plan, network, -1));
  CHECK(booted.backend->traits().name == "works");
  REQUIRE(booted.notes.size() == 2);
  CHECK(contains(booted.notes[0], "with hangs on none, the sandbox did not boot"));
}

}  // namespace
}  // namespace exeat::launcher
