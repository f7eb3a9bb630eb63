#!/usr/bin/env bash
# check-manifests.sh [WEIR]: checks the Helm chart and the Compose file, with no Docker or
# Kubernetes. Given a binary, it also runs that with the files and arguments that they hold.
set -euo pipefail

weir=${1:+$(realpath "$1")}
cd "$(dirname "$(realpath "$0")")/.."

helm=4.2.0
compose=5.5.1
cache=${XDG_CACHE_HOME:-$HOME/.cache}/weir
tools=$cache/helm-$helm-compose-$compose
python=$cache/venv/bin/python

# Debian 12 has no micromamba. Without it, the conda project's own client from PyPI does the same.
install_from_conda_forge() {
    if command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$tools" --override-channels -c conda-forge "$@"
        return
    fi
    "$python" - "$tools" "$@" <<'END'
import asyncio, sys, rattler
async def main(prefix, *specs):
    found = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(found, prefix, show_progress=False)
asyncio.run(main(*sys.argv[1:]))
END
}

deploy/install-packages.sh python
"$python" -m pip --version >/dev/null 2>&1 || python3 -m venv --clear "$cache/venv"
"$python" - <<'END' | xargs "$python" -m pip install --quiet --disable-pip-version-check
import tomllib
with open("pyproject.toml", "rb") as project:
    print(*tomllib.load(project)["dependency-groups"]["manifests"], sep="\n")
END
if [ ! -x "$tools/bin/helm" ] || [ ! -x "$tools/bin/docker-compose" ]; then
    rm -rf "$tools"
    install_from_conda_forge "kubernetes-helm==$helm" "docker-compose==$compose"
fi
MANIFESTS_BINARY=$weir PATH=$tools/bin:$PATH "$python" -m pytest --quiet deploy/helm
