# From the root of the clone: docker build -f deploy/Dockerfile -t weir .
ARG BASE=docker.io/library/debian:12-slim

FROM ${BASE} AS build
# For networks with a package mirror or their own certificate authority. None reaches the image.
ARG NODE_EXTRA_CA_CERTS
ARG NPM_CONFIG_REGISTRY
ARG PIP_CERT
ARG PIP_INDEX_URL
WORKDIR /src
COPY dev ./
COPY deploy/install-packages.sh deploy/build-librdkafka.sh deploy/librdkafka.patch \
    deploy/fetch-arrow.sh deploy/
RUN ./dev setup build package
COPY . .
RUN ./dev package

# The integration tests, for the `test` profile of docker-compose.yml.
FROM build AS test
RUN ./dev setup python watching
ENTRYPOINT ["./dev", "test", "integration"]

FROM ${BASE}
COPY --from=build /src/build/*.deb /tmp/
# Slim images tell dpkg to drop documents, so tar puts back the notices and examples.
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
        curl /tmp/weir_*.deb \
    && dpkg-deb --fsys-tarfile /tmp/weir_*.deb | tar -x -C / ./usr/share/doc/weir \
    && rm -rf /tmp/weir_*.deb /var/lib/apt/lists/* /var/cache/apt/archives/*.deb \
    && useradd --uid 10001 --user-group --home-dir /var/lib/weir weir \
    && install -d -o weir -g weir /var/lib/weir /pipeline
USER 10001:10001
WORKDIR /pipeline
# With no WEIR_HTTP_LISTEN there is nothing to ask, and a container that runs counts as healthy.
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
    CMD test -z "$WEIR_HTTP_LISTEN" \
    || curl --silent --show-error --fail-with-body --noproxy '*' "http://127.0.0.1:${WEIR_HTTP_LISTEN##*:}/healthz"
ENTRYPOINT ["weir"]
CMD ["--help"]
