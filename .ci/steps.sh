# shellcheck shell=bash
# The steps of .ci/run. Each runs in a shell of its own, from the package's root, and ends at its first failure.

# For downloads only. No check that has failed is ever tried again.
retry() {
  "$@" || { sleep 5 && "$@"; } || { sleep 20 && "$@"; }
}

debian_packages() {
  export DEBIAN_FRONTEND=noninteractive
  # It fails if any source is out of reach, even one that is not Debian's.
  apt-get update -o Acquire::Retries=3 || true
  retry apt-get install -y --no-install-recommends --no-upgrade -o DPkg::Lock::Timeout=120 \
    g++ make python3 git binutils procps util-linux iproute2 zsh fish vim less bubblewrap socat ripgrep openssh-client \
    debootstrap qemu-system-x86 cpio cmake ninja-build jq \
    clang clang-format clang-tidy clang-tidy-19 libclang-rt-dev llvm musl libstdc++6-arm64-cross
}

conda_tools() {
  mkdir -p "$CI_TOOLS/bin"
  retry micromamba create -y -p "$CI_TOOLS/conda" -c conda-forge zig=0.15 actionlint=1.7 shellcheck=0.11 powershell=7.6
  ln -sf "$CI_TOOLS"/conda/bin/{zig,actionlint,shellcheck} "$CI_TOOLS/bin"
  # The launcher in its bin/ does not work through a link.
  ln -sf "$CI_TOOLS/conda/powershell/pwsh" "$CI_TOOLS/bin"
}

node_modules() {
  retry node scripts/setup.js modules
}

runtime_downloads() {
  retry node test/runtimes/provision.js
}

kernel_download() {
  retry bash scripts/cgroup/test.sh --download
}

gvisor_download() {
  retry bash scripts/gvisor/test.sh --download
}

program_downloads() {
  retry node test/programs/support/install.js
}

build() { npm run build; }

# It also builds win32-x64.
wine_set_up() {
  retry npm run test:windows -- --node --version
}

cross_build() {
  npm run prebuilds -- linux-x64 linux-arm64 darwin-x64 darwin-arm64 win32-arm64
}

lint() { npm run lint; }

lint_scripts() {
  actionlint .github/workflows/*.yml
  shellcheck .ci/run .ci/steps.sh scripts/lint.sh scripts/cgroup/*.sh scripts/gvisor/*.sh
}

clang_tidy() {
  npm run lint:native
  node scripts/windows/tidy.js
}

native_tests() { npm run test:native; }
sanitizers() { npm run test:sanitizers; }
fuzz() { npm run fuzz; }
tests() { npm test; }
faults() { npm run test:faults; }
durable() { npm run test:durable; }
cgroup() { npm run test:cgroup; }
gvisor() { npm run test:gvisor; }
soak() { npm run soak -- --short; }
agents() { npm run test:agents; }
sessions() { npm run test:sessions; }
programs() { npm run test:programs; }
darwin() { npm run test:darwin; }

# Wine 10's server can crash, which leaves no verdict. Only then is a part run again; a failed test never is.
windows() {
  local part try status
  for part in 1 2 3 4; do
    for try in 1 2 3; do
      npm run test:windows -- --shard="$part/4" && status=0 || status=$?
      ((status == 75)) || break
      echo "Tests: Wine's server crashed in part $part, try $try"
    done
    ((status == 0))
  done
}

package() { npm run test:package; }
runtimes() { npm run test:runtimes; }

# In a copy, since the checkout may lie where only root can read. It has no build/, so the shipped binaries run.
ordinary_user() {
  local copy
  copy=$(mktemp -d)
  cp -a package.json jest.config.js dist prebuilds scripts "$copy"
  tar -c --exclude=node_modules test | tar -x -C "$copy"
  cp -a node_modules/. "$copy/node_modules"
  mkdir "$copy/home"
  chown -R nobody: "$copy"
  (
    cd "$copy" || exit
    setpriv --reuid=nobody --regid=nogroup --clear-groups \
      env -i CI=true HOME="$copy/home" LANG=C.UTF-8 PATH="$(dirname "$(command -v node)"):/usr/bin:/bin" \
      node scripts/isolate.js jest test/conformance
  )
  rm -rf "$copy"
}
