# shellcheck shell=bash disable=SC2034  # ./dev reads these arrays.
# The Debian 12 packages that each job needs. Those to build, run and test serve Debian 13 too.

build_packages=(
  g++ cmake ninja-build ccache pkg-config dpkg-dev file
  libfmt-dev libcli11-dev doctest-dev
  libssl-dev libnghttp2-dev libc-ares-dev
  libyaml-cpp-dev libpsl-dev libidn2-dev
  libre2-dev libvectorscan-dev zlib1g-dev libbrotli-dev libzstd-dev
  libargon2-dev libsqlite3-dev libpq-dev libcjose-dev libjansson-dev libpugixml-dev libseccomp-dev
)

# Booting a sandbox, building its image, and the demonstration.
run_packages=(
  qemu-system-x86 runsc bubblewrap nftables iproute2 e2fsprogs libnss3-tools
  mmdebstrap uidmap erofs-utils lz4 skopeo umoci
  ca-certificates python3 openssl git curl
)

# The last line has the libraries of rsyslog, which ./dev only unpacks, so that no service starts.
test_packages=(
  python3-venv ca-certificates curl git openssl nghttp2-client clang-tidy-22 zstd
  libestr0 libfastjson4 liblognorm5 libsystemd0 libuuid1
)

if grep -qsx VERSION_CODENAME=bookworm /etc/os-release; then
  # Debian 12's default Boost has no JSON, and its llhttp is only sources.
  build_packages+=(libboost1.81-dev libboost-json1.81-dev node-llhttp)
  test_packages+=(libgnutls30)
else
  build_packages+=(libboost-dev libboost-json-dev libllhttp-dev)
  test_packages+=(libgnutls30t64)
fi

check_packages=(clang-format-19 clang-tidy-22 shellcheck python3-venv ca-certificates git)

# libFuzzer is in the second.
fuzz_packages=(clang-22 libclang-rt-22-dev)

# A browser for the console, and the shells that have completion.
interface_packages=(chromium-headless-shell fonts-inter fonts-dejavu-core zsh fish)

# Real clients. The last lines are the libraries of what tests/clients/setup.sh unpacks.
client_packages=(
  nftables iproute2 kmod util-linux mount python3-venv ca-certificates
  curl wget git openssh-client golang-1.19-go openjdk-17-jdk-headless
  chromium-headless-shell libnss3-tools
  libcurl4 libgit2-1.5 libsqlite3-0 libssh2-1 libedit2 libz3-4
  libpq5 libicu72 libldap-2.5-0 libreadline8 libsystemd0 libxml2 libxslt1.1 tzdata
  libev4 libjemalloc2 libnghttp2-14 libwrap0
)

# The libraries of PostgreSQL and HAProxy, which tests/fleet/setup.sh unpacks.
fleet_packages=(
  libpq5 libicu72 libldap-2.5-0 libreadline8 libsystemd0 libxml2 tzdata util-linux
  liblua5.3-0 libopentracing-c-wrapper0 libpcre2-8-0
)

# With the libraries of nginx and HAProxy, which bench/setup.sh unpacks so that no service starts.
bench_packages=(
  python3-venv ca-certificates openssl nghttp2-client iproute2
  liblua5.3-0 libopentracing-c-wrapper0 libpcre2-8-0 libsystemd0
)
