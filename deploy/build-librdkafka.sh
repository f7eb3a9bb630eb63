#!/usr/bin/env bash
# Builds librdkafka from Confluent's pinned source and our patch, unless the folder given holds it.
set -euo pipefail

package=@confluentinc/kafka-javascript@1.11.1 # holds the C source of librdkafka 2.16.0
sha256=9cd471605c9704625581c3b71d56d0d2af20793ef0d51a9a79549b654332716b

destination=$(realpath -m "${1:?usage: build-librdkafka.sh DESTINATION}")
patch=$(dirname "$(realpath "$0")")/librdkafka.patch
cmp --silent "$patch" "$destination/librdkafka.patch" && exit 0

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
echo "Building librdkafka once, which takes a few minutes." >&2
archive=$(npm pack --silent "$package")
echo "$sha256  $archive" | sha256sum --check --quiet
tar xzf "$archive" --strip-components=2 package/deps/librdkafka
cd librdkafka
patch --silent --strip=1 --fuzz=0 <"$patch"
{
    ./configure --enable-ssl --enable-zstd --enable-zlib --enable-lz4-ext --enable-curl \
        --disable-gssapi --disable-c11threads --disable-debug-symbols &&
        make -j"$(nproc)" -C src librdkafka.a
} >build.log 2>&1 || {
    tail -n 30 build.log >&2
    exit 1
}
# One object that exports only the public API, so its private xxHash cannot clash with ours.
ld -r --whole-archive src/librdkafka.a -o rdkafka.o
objcopy -w -G 'rd_kafka_*' rdkafka.o

mkdir -p "$destination/include/librdkafka"
cp src/rdkafka.h src/rdkafka_mock.h "$destination/include/librdkafka/"
cp LICENSES.txt "$destination/"
mv rdkafka.o "$destination/"
cp "$patch" "$destination/"
