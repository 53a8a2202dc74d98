#!/usr/bin/env bash
# Puts prometheus and promtool into .cache/deploy/bin: those on the PATH, or else Debian's. conda-forge's has no promtool.
set -euo pipefail
cache=$(cd "$(dirname "$0")/../.." && pwd)/.cache/deploy
mkdir -p "$cache/bin"
cd "$cache"

if type -P prometheus >/dev/null && type -P promtool >/dev/null; then
    ln -sf "$(type -P prometheus)" "$(type -P promtool)" bin
else
    # The package is unpacked, since installing it would start a server.
    apt-get download -qq prometheus 2>/dev/null || { apt-get update -qq && apt-get download -qq prometheus; }
    dpkg --extract prometheus_*.deb debian
    ln -sf "$cache"/debian/usr/bin/{prometheus,promtool} bin
fi
