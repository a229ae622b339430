name: Release

on:
  push:
    tags: ['v*']
  # A run by hand builds and tries everything, and publishes nothing.
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: '1.95'

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-22.04, name: linux-x86_64 }
          - { runner: macos-15, name: macos-arm64 }
          - { runner: macos-15-intel, name: macos-x86_64 }
          - { runner: windows-2025, name: windows-x86_64, flags: -C target-feature=+crt-static }
    runs-on: ${{ matrix.runner }}
    env:
      RUSTFLAGS: ${{ matrix.flags }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo build --locked --release --features fleet
      - run: target/release/retread demo --headless
      - run: scripts/pack target/release ${{ matrix.name }} dist
      - uses: actions/upload-artifact@v4
        with: { name: '${{ matrix.name }}', path: 'dist/*', if-no-files-found: error }

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { merge-multiple: true, path: dist }
      - name: Add the installers and the checksums
        run: |
          address="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
          for installer in install.sh install.ps1; do
            sed "s|RELEASE_ADDRESS|$address|" "scripts/$installer" > "dist/$installer"
          done
          cd dist && sha256sum retread-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
