# Builds the wheels and binaries. A tag also publishes them; a manual run only keeps them as artifacts.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The containers have the oldest glibc that VapourSynth's own wheels take.
          - platform: linux-x86_64
            runner: ubuntu-24.04
            container: quay.io/pypa/manylinux_2_28_x86_64
          - platform: linux-aarch64
            runner: ubuntu-24.04-arm
            container: quay.io/pypa/manylinux_2_28_aarch64
          - platform: windows-x86_64
            runner: windows-2022
            rustflags: -C target-feature=+crt-static
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    env:
      RUSTFLAGS: ${{ matrix.rustflags }}
      ARCHIVE: raddle-${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: grep -q "^version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - name: Install Rust, and choose the container's Python
        if: matrix.container
        run: |
          curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --profile minimal
          printf '%s\n' "$HOME/.cargo/bin" /opt/python/cp312-cp312/bin >>"$GITHUB_PATH"
      - uses: actions/setup-python@v5
        if: ${{ !matrix.container }}
        with:
          python-version: "3.12"
      - name: Build the wheel
        run: python -m pip wheel --no-deps --wheel-dir dist .
      - name: Check its tag
        if: matrix.container
        run: auditwheel show dist/*.whl
      - name: Try it in a clean environment
        run: scripts/installs dist/*.whl
      - name: Pack the command and the plugin
        run: |
          cargo build --locked --profile dist -p raddle-cli -p raddle-vs
          mkdir "$ARCHIVE"
          cp README.md LICENSE-* "$ARCHIVE"
          if [[ $RUNNER_OS == Windows ]]; then
            cp target/dist/raddle.exe target/dist/raddle_vs.dll "$ARCHIVE"
            python -m zipfile -c "dist/$ARCHIVE.zip" "$ARCHIVE"
          else
            cp target/dist/raddle target/dist/libraddle_vs.so "$ARCHIVE"
            tar -czf "dist/$ARCHIVE.tar.gz" "$ARCHIVE"
          fi
      - name: Pack the source
        if: matrix.platform == 'linux-x86_64'
        run: rm -r "$ARCHIVE" && python -m pip install build && python -m build --sdist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist/

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --draft --verify-tag
          rm dist/raddle-*
      - uses: pypa/gh-action-pypi-publish@release/v1
