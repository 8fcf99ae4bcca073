#!/usr/bin/env bash
# Installs packages from conda-forge, with the first of micromamba, mamba and conda that it finds.
#
#   conda.sh create|install PREFIX [OPTION...] PACKAGE...
#
# create replaces whatever is at PREFIX. With no installer it changes nothing, and exits with 127.
set -euo pipefail

action=$1 prefix=$2
shift 2
installer=$(type -P micromamba mamba conda | head -n 1) || true
if [[ -z $installer ]]; then
  echo "dev: there is no micromamba, mamba or conda on PATH" >&2
  exit 127
fi
if [[ $action == create ]]; then rm -rf "$prefix"; fi
"$installer" "$action" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
  "$@" >&2 || exit 1
