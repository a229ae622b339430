name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-22.04, name: linux-x86_64 }
          - { runner: macos-14, name: macos-arm64 }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: scripts/setup build browser
      - run: cargo build --locked --release --features fleet
      - run: target/release/retread demo --headless
      - name: Pack the binary, its manual page and its completions
        run: |
          mkdir retread && cp target/release/retread README.md LICENSE retread/
          retread/retread man > retread/retread.1
          for shell in bash zsh fish; do retread/retread completions "$shell" > "retread/completions.$shell"; done
          tar czf "retread-${{ matrix.name }}.tar.gz" retread
      - uses: actions/upload-artifact@v4
        with: { name: '${{ matrix.name }}', path: '*.tar.gz' }

  # On Windows, retread is the Linux build under WSL.
  windows:
    needs: build
    runs-on: windows-2025
    steps:
      - uses: actions/download-artifact@v4
        with: { name: linux-x86_64 }
      - uses: Vampire/setup-wsl@v6
        with: { distribution: Debian-13, additional-packages: chromium }
      - shell: wsl-bash {0}
        run: tar xzf retread-linux-x86_64.tar.gz -C /tmp && /tmp/retread/retread demo --headless

  publish:
    needs: [build, windows]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: { merge-multiple: true }
      - run: |
          sha256sum ./*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
