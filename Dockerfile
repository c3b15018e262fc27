FROM rust:1.100-bookworm AS build
WORKDIR /src
COPY . .
# The default feature `dev` adds the payment simulator, local servers and demo data.
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/src/target \
    cargo build --release --locked --no-default-features && cp target/release/roomnight /roomnight

FROM debian:bookworm-slim
# The certificates are for Stripe, and curl is for the health check.
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /roomnight /usr/local/bin/
USER 65534:65534
ENV ROOMNIGHT_LISTEN=0.0.0.0:8080 ROOMNIGHT_METRICS_LISTEN=0.0.0.0:9464 ROOMNIGHT_LOG_FORMAT=json
EXPOSE 8080 9464
HEALTHCHECK --interval=5s --start-period=30s CMD ["curl", "--fail", "--silent", "http://127.0.0.1:9464/readyz"]
ENTRYPOINT ["roomnight"]
CMD ["serve"]
