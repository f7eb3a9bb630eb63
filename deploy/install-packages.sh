#!/usr/bin/env bash
# Installs the Debian packages that the given jobs need and the system lacks.
# Jobs: build, librdkafka, unit, python, java, jdk, broker, postgres, browser, fuzz, lint, package,
# image.
set -euo pipefail

missing=()

need_packages() {
    for package in "$@"; do
        [ "$(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | head -n 1)" = installed ] ||
            missing+=("$package")
    done
}

# need_command COMMAND PACKAGE, for tools that often come from somewhere other than Debian.
need_command() {
    command -v "$1" >/dev/null || missing+=("$2")
}

for job in "$@"; do
    case $job in
    build)
        need_command cmake cmake
        need_command ninja ninja-build
        need_command pkg-config pkg-config
        need_packages g++ tzdata ca-certificates libavro-dev libbz2-dev libcurl4-openssl-dev \
            libedit-dev libjansson-dev liblmdb-dev liblz4-dev liblzma-dev libmicrohttpd-dev \
            libmimalloc-dev libpcre2-dev libsnappy-dev libssl-dev libutf8proc-dev libxml2-dev \
            libxxhash-dev libzstd-dev zlib1g-dev
        ;;
    librdkafka)
        need_command make make
        need_command npm npm
        need_command patch patch
        ;;
    unit) need_packages libcriterion-dev ;;
    python) python3 -c 'import ensurepip, tomllib' 2>/dev/null || missing+=(python3-venv) ;;
    java) need_command java default-jre-headless ;;
    jdk) need_command javac default-jdk-headless ;;
    broker)
        need_command java default-jre-headless
        need_command mvn maven
        need_command openssl openssl
        need_command ss iproute2
        ;;
    postgres)
        compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || need_command initdb postgresql
        ;;
    browser)
        need_command chromium chromium
        need_command curl curl
        ;;
    fuzz) need_packages clang-14 libclang-rt-14-dev ;;
    lint) need_packages clang-format-14 clang-tidy-14 shellcheck ;;
    package) need_packages dpkg-dev file ;;
    image) need_packages buildah debootstrap ;;
    *)
        echo "install-packages.sh: there is no job \"$job\"" >&2
        exit 2
        ;;
    esac
done
[ ${#missing[@]} -gt 0 ] || exit 0

if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. Install its equivalents of: ${missing[*]}" >&2
    exit 1
fi
as_root=(env DEBIAN_FRONTEND=noninteractive)
[ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
echo "Installing ${missing[*]}" >&2
"${as_root[@]}" apt-get update -qq >&2
"${as_root[@]}" apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
