#!/usr/bin/env bash
# Puts Helm, Kubernetes, Compose and the operators' code into .cache/deploy/bin. It needs micromamba and Go.
set -euo pipefail
cd "$(dirname "$0")"
cache=$(cd ../.. && pwd)/.cache/deploy
stamp=$(cat setup.sh operators/* | sha256sum)
[ "$(cat "$cache/stamp" 2>/dev/null)" = "$stamp" ] && exit 0

for program in micromamba go openssl; do
    command -v "$program" >/dev/null || { echo "tests/deploy needs $program on the PATH" >&2; exit 1; }
done
rm -rf "$cache/conda" "$cache/crds"
mkdir -p "$cache/bin"

kubernetes() {
    micromamba create --quiet --yes --prefix "$cache/conda" --channel conda-forge \
        kubernetes-helm=4.2.0 kubernetes-server=1.34.3 etcd=3.4.16 docker-compose=5.5.1
    ln -sf "$cache"/conda/bin/{helm,kube-apiserver,etcd,docker-compose} "$cache/bin"
}

kubernetes & download=$!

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

wait "$download"
echo "$stamp" >"$cache/stamp"
