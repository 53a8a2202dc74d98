#!/usr/bin/env bash
# Puts the programs that tests/deploy runs into .cache/deploy/bin. It needs micromamba and Go, and apt unless
# prometheus and promtool are on the PATH.
set -euo pipefail
cd "$(dirname "$0")"
cache=$(cd ../.. && pwd)/.cache/deploy
stamp=$(cat setup.sh operators/* | sha256sum)
[ "$(cat "$cache/stamp" 2>/dev/null)" = "$stamp" ] && exit 0

for program in micromamba go openssl; do
    command -v "$program" >/dev/null || { echo "tests/deploy needs $program on the PATH" >&2; exit 1; }
done
rm -rf "$cache"
mkdir -p "$cache/bin"

kubernetes() {
    micromamba create --quiet --yes --prefix "$cache/conda" --channel conda-forge \
        kubernetes-helm=4.2.0 kubernetes-server=1.34.3 etcd=3.4.16 docker-compose=5.5.1
    ln -s "$cache"/conda/bin/{helm,kube-apiserver,etcd,docker-compose} "$cache/bin"
}

# conda-forge's has no promtool. The package is unpacked, since installing it would start a server.
prometheus() {
    if type -P prometheus >/dev/null && type -P promtool >/dev/null; then
        ln -s "$(type -P prometheus)" "$(type -P promtool)" "$cache/bin"
        return
    fi
    cd "$cache"
    apt-get download -qq prometheus 2>/dev/null || { apt-get update -qq && apt-get download -qq prometheus; }
    dpkg --extract prometheus_*.deb debian
    ln -s "$cache"/debian/usr/bin/{prometheus,promtool} bin
}

kubernetes & first=$!
prometheus & second=$!

cd operators
export CGO_ENABLED=0
# Each runs for a moment, so optimising them would only slow the build.
go build -gcflags='all=-N -l -dwarf=false' -ldflags='-s -w' -o "$cache/bin/" . \
    sigs.k8s.io/controller-tools/cmd/controller-gen
"$cache/bin/controller-gen" crd:maxDescLen=0,generateEmbeddedObjectMeta=true,allowDangerousTypes=true \
    paths=github.com/ray-project/kuberay/ray-operator/apis/ray/v1 \
    paths=github.com/kedacore/keda/v2/apis/keda/v1alpha1 \
    paths=github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1 \
    output:crd:dir="$cache/crds"

wait "$first"
wait "$second"
echo "$stamp" >"$cache/stamp"
