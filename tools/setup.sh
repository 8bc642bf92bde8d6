# shellcheck shell=bash
# What ./dev needs before it can work: packages, a Python environment, a build.
# Each function runs in the project's root, and does nothing when its work is done already.

say() { printf 'dev: %s\n' "$*" >&2; }

die() {
  say "$@"
  exit 1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    sudo "$@"
  fi
}

# install_packages PACKAGE...
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "this is not Debian, so nothing is installed; tools/packages.sh lists what is needed"
    return
  fi
  local installed package missing=()
  installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n')
  for package in $(printf '%s\n' "$@" | sort -u); do
    [[ $'\n'$installed$'\n' == *$'\n'"installed $package"$'\n'* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)) && ! command -v sudo >/dev/null; then
    die "packages are missing and there is no sudo; as root, run: apt-get install ${missing[*]}"
  fi
  say "installing ${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
  # One broken third-party source fails the update, yet the install may work.
  as_root "${apt[@]}" update || say "apt-get update failed; trying with the lists at hand"
  as_root "${apt[@]}" install --yes --no-install-recommends "${missing[@]}"
}

# unpack_packages FOLDER PACKAGE... is for those that would start a service, or displace another.
unpack_packages() {
  local folder=$1 draft=$1.draft package
  shift
  say "unpacking $* in ${folder#"$PWD"/}"
  rm -rf "$folder" "$draft"
  mkdir -p "$draft"
  (cd "$draft" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$@") ||
    die "cannot download $*; as root, run: apt-get update"
  for package in "$draft"/*.deb; do
    dpkg-deb --extract "$package" "$draft"
    rm "$package"
  done
  mv "$draft" "$folder"
}

# pip_install PYTHON ARG...
pip_install() {
  "$1" -m pip install --quiet --disable-pip-version-check --root-user-action ignore "${@:2}"
}

# install_from_conda PREFIX SPEC... is for versions that Debian 12 lacks.
install_from_conda() {
  local installer=$1.installer
  rm -rf "$1"
  /usr/bin/python3 -m venv --clear "$installer"
  pip_install "$installer/bin/python" py-rattler==0.28.0
  RATTLER_CACHE_DIR=$installer/downloads "$installer/bin/python" -m tools.fetch_conda "$@"
  rm -rf "$installer"
}

# Leaves the pinned Python tools in .venv.
install_python_tools() {
  local stamp=.venv/installed
  # A virtual environment holds absolute paths, so one that has moved is made again.
  local wanted
  wanted=$(pwd && cat tools/requirements.txt)
  [[ -x .venv/bin/python && -f $stamp && $(<"$stamp") == "$wanted" ]] && return

  say "installing the Python tools in .venv"
  /usr/bin/python3 -m venv --clear .venv
  .venv/bin/python -m pip install --disable-pip-version-check --progress-bar off \
    --requirement tools/requirements.txt
  printf '%s\n' "$wanted" >"$stamp"
}

# Leaves Node in .cache/node, since Debian 12's is too old, and the pinned tools in node_modules.
install_node_tools() {
  local stamp=node_modules/installed wanted
  wanted=$(pwd && sha256sum package-lock.json)
  [[ -x .cache/node/bin/node && -f $stamp && $(<"$stamp") == "$wanted" ]] && return

  say "installing Node, and the tools in node_modules"
  mkdir -p .cache
  install_from_conda "$PWD/.cache/node" 'nodejs ==20.20.2'
  PATH=$PWD/.cache/node/bin:$PATH npm ci --ignore-scripts --no-audit --no-fund --loglevel error
  printf '%s\n' "$wanted" >"$stamp"
}

# node_tool NAME ARG...
node_tool() {
  install_node_tools
  PATH=$PWD/.cache/node/bin:$PATH "node_modules/.bin/$1" "${@:2}"
}

build_folder() {
  if [[ $1 == release ]]; then echo build; else echo "build-$1"; fi
}

# configure PRESET
configure() {
  local folder
  folder=$(build_folder "$1")
  if [[ -f $folder/build.ninja ]] &&
    grep -qxF "CMAKE_HOME_DIRECTORY:INTERNAL=$PWD" "$folder/CMakeCache.txt"; then
    return
  fi
  say "configuring $folder/"
  cmake --preset "$1" --fresh --log-level=WARNING
}

# build PRESET TARGET...
build() {
  local preset=$1
  shift
  (
    # Two builds in one folder corrupt it, and several `./dev run` may start at once.
    flock 9
    configure "$preset" 9<&-
    cmake --build --preset "$preset" --target "$@" 9<&- |
      sed --unbuffered -e '/Re-checking globbed directories/d' -e '/^ninja: no work to do/d'
  ) 9<CMakePresets.json
}

# Leaves one .deb in build/, of the program that is there.
build_deb() {
  rm -f build/exeat_*.deb
  (cd build && cpack)
}
