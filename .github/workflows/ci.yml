name: CI

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 20, cache: npm }
      - name: Install clang-format 14, which Debian 12 has
        run: |
          sudo apt-get update && sudo apt-get install -y clang-format-14
          sudo ln -sf /usr/bin/clang-format-14 /usr/local/bin/clang-format
      - run: npm run lint

  # The C programs that the Windows tests start.
  probes:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
      - uses: mlugg/setup-zig@v2
        with: { version: 0.15.2 }
      - run: bash scripts/windows/build-probes.sh
      - uses: actions/upload-artifact@v6
        with:
          name: probes
          path: |
            .cache/*.exe
            .cache/*.dll
          include-hidden-files: true
          if-no-files-found: error

  # Builds from source with the system's own compiler.
  test:
    needs: probes
    strategy:
      fail-fast: false
      matrix:
        # node-gyp 11 does not know the Visual Studio of later Windows images.
        os: [ubuntu-24.04, macos-15, windows-2022]
        node: [20, 22, 24, 26]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 25
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: '${{ matrix.node }}', cache: npm }
      - uses: actions/download-artifact@v7
        if: runner.os == 'Windows'
        with: { name: probes, path: .cache }
      - name: Allow user namespaces, and install the shells, that some tests need
        if: runner.os == 'Linux'
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          sudo apt-get update && sudo apt-get install -y zsh fish
      - run: node scripts/setup.js
      - run: node scripts/isolate.js jest --config ${{ runner.os == 'Windows' && 'scripts/windows/' || '' }}jest.config.js
      - run: npm run test:durable
        if: runner.os != 'Windows'
      - run: npm run test:faults
        if: runner.os == 'Linux'
      - run: npm run test:sessions
        if: runner.os == 'Linux' && matrix.node == 22
      - run: npm run test:darwin
        if: runner.os == 'Linux' && matrix.node == 22

  tarball:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 20, cache: npm }
      - uses: mlugg/setup-zig@v2
        with: { version: 0.15.2 }
      - run: sudo apt-get update && sudo apt-get install -y llvm
      - run: npm run prebuilds
      - run: npm run test:package
      - run: npm pack
      - uses: actions/upload-artifact@v6
        with: { name: tarball, path: '*.tgz', if-no-files-found: error }

  # Runs the suite on the very binaries that the tarball ships.
  prebuilt:
    needs: [tarball, probes]
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2022, windows-11-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 25
    defaults:
      run: { shell: bash }
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 22, cache: npm }
      - uses: actions/download-artifact@v7
        with: { name: tarball }
      - run: tar -xf spawn-in-job-*.tgz --strip-components=1 package/prebuilds
      - run: npm run build:ts
      - uses: actions/download-artifact@v7
        if: runner.os == 'Windows'
        with: { name: probes, path: .cache }
      - name: Allow user namespaces, and install the shells, that some tests need
        if: runner.os == 'Linux'
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          sudo apt-get update && sudo apt-get install -y zsh fish
      - run: node scripts/isolate.js jest --config ${{ runner.os == 'Windows' && 'scripts/windows/' || '' }}jest.config.js
      - run: node scripts/isolate.js jest --config test/faults/jest.config.js
        if: runner.os == 'Linux'

  alpine:
    needs: tarball
    runs-on: ubuntu-24.04
    container: node:22-alpine
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v7
        with: { name: tarball }
      - run: npm install --ignore-scripts ./spawn-in-job-*.tgz
      - run: npx spawn-in-job --mechanism subreaper -- true && npx spawn-in-job doctor
