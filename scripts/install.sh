#!/bin/sh
# Installs a release of retread on Linux or macOS, into RETREAD_INSTALL_DIR or else ~/.local/bin.
set -eu

# The release workflow fills this in.
release=${RETREAD_RELEASE:-RELEASE_ADDRESS}
folder=${RETREAD_INSTALL_DIR:-$HOME/.local/bin}

fail() { echo "$1" >&2; exit 1; }

case "$(uname -s) $(uname -m)" in
  "Linux x86_64") archive=retread-linux-x86_64.tar.gz ;;
  "Darwin arm64") archive=retread-macos-arm64.tar.gz ;;
  "Darwin x86_64") archive=retread-macos-x86_64.tar.gz ;;
  *) fail "There is no build for $(uname -sm). Install it with cargo, as the README says." ;;
esac

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
for file in "$archive" SHA256SUMS; do
  curl -fsSL "$release/$file" -o "$work/$file" || fail "$release/$file could not be fetched."
done

if command -v sha256sum >/dev/null; then sum=$(sha256sum < "$work/$archive"); else sum=$(shasum -a 256 < "$work/$archive"); fi
grep -qx "${sum%% *}  $archive" "$work/SHA256SUMS" || fail "$archive does not have its checksum. Nothing was installed."

tar xzf "$work/$archive" -C "$work"
mkdir -p "$folder"
# A rename leaves a daemon that is running with its old program.
cp "$work/retread/retread" "$folder/.retread-new"
mv -f "$folder/.retread-new" "$folder/retread"

echo "Installed $folder/retread. Next: retread doctor"
case ":$PATH:" in
  *":$folder:"*) ;;
  *) echo "Add $folder to your PATH first." ;;
esac
