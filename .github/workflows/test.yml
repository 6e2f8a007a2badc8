# Runs the tests on each system that Raddle supports, and the linters on one.
#
# A check whose tool or processor is missing is skipped. Each job lists in RADDLE_REQUIRE what it
# must not skip. No job requires AVX-512, since only some of the hosted machines have it.
name: Test

on:
  push:
    branches: ["**"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  CARGO_INCREMENTAL: 0
  CARGO_TERM_COLOR: always

jobs:
  # The linters, and all tests with a software Vulkan driver and VapourSynth. `.ci/run` installs
  # those through micromamba, and has its own RADDLE_REQUIRE.
  linux-x86_64:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
      - run: echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
      - uses: Swatinem/rust-cache@v2
      - run: .ci/run
        env:
          # The cache keeps only build products, and would leave half of each of these under target/.
          RADDLE_TOOLS: ${{ runner.temp }}/tools
          RADDLE_CROSS: ${{ runner.temp }}/cross

  # The Rust tests, judged by SPIRV-Tools and glslc. These machines have no Vulkan device.
  other:
    name: ${{ matrix.platform }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - platform: linux-aarch64
            runner: ubuntu-24.04-arm
            require: spirv-tools glslc bash neon
          - platform: windows-x86_64
            runner: windows-2022
            require: spirv-tools glslc avx2
          - platform: macos-aarch64
            runner: macos-15
            require: spirv-tools glslc bash neon
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      RADDLE_REQUIRE: ${{ matrix.require }}
    defaults:
      run:
        # A login shell has the judges on its PATH.
        shell: bash -el {0}
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: judges
          create-args: -c conda-forge spirv-tools shaderc glslang
          init-shell: bash
      - uses: Swatinem/rust-cache@v2
      - run: cargo test --workspace --locked --no-fail-fast

  # Apple's compiler judges the MSL of the file tests. No other system has it.
  metal:
    runs-on: macos-15
    timeout-minutes: 30
    env:
      RADDLE_METAL: 1
      RADDLE_REQUIRE: metal
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - run: xcrun metal --version
      - run: cargo test -p raddle-filetests --locked --test files -- targets/
