# From the repository's root: docker build -f deploy/Dockerfile -t precedent .
FROM rust:1-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked -p precedent

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates libssl3 zlib1g \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 10001 -g 10001 /var/lib/precedent
COPY --from=build /source/target/release/precedent /usr/local/bin/precedent
USER 10001:10001
WORKDIR /etc/precedent
ENV PRECEDENT__STORE=/var/lib/precedent/store \
    PRECEDENT__SERVER__HTTP=0.0.0.0:9464 \
    PRECEDENT__LOG__FORMAT=json
VOLUME /var/lib/precedent
EXPOSE 50051 9464
ENTRYPOINT ["precedent"]
CMD ["serve"]
