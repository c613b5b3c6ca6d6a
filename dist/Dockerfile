# From the project's root: docker build --file dist/Dockerfile --tag mr .
FROM rust:1.100-trixie AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path cli --root /usr/local

FROM debian:trixie-slim
RUN useradd --system --user-group mr && install -d -o mr -g mr -m 700 /var/lib/mr
COPY --from=build /usr/local/bin/mr /usr/local/bin/mr
COPY dist/node.toml /etc/mr/node.toml
USER mr
VOLUME /var/lib/mr
EXPOSE 7470/udp 7471/udp
ENTRYPOINT ["mr", "node", "--config", "/etc/mr/node.toml"]
