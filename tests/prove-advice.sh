#!/usr/bin/env bash
# Puts the verdicts and the advice on Pod Security to a real API server on loopback. It needs micromamba and openssl.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$PWD/target/kubernetes
[ -x "$tools/bin/kube-apiserver" ] ||
    micromamba create -y -q -p "$tools" -c conda-forge kubernetes-server=1.34 kubernetes-client=1.34 etcd
PATH=$tools/bin:$PATH cargo test --locked --test it real_api_server -- --ignored
