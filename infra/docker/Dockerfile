# From the repository's root: docker build -f infra/docker/Dockerfile -t warpwatch:0.1.0 .

FROM mambaorg/micromamba:2.3.2 AS micromamba

FROM node:26-bookworm AS build
# The release build fetches its compiler with this, so that the collector needs only glibc 2.28.
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN --mount=type=cache,target=/root/.cache/warpwatch \
    tarball=$(npm run --silent release) \
    && mkdir /opt/warpwatch \
    && tar -xzf "$tarball" -C /opt/warpwatch --strip-components=1 --no-same-owner

FROM node:26-bookworm-slim
COPY --from=build /opt/warpwatch /opt/warpwatch
RUN ln -s /opt/warpwatch/dist/warpwatch.js /usr/local/bin/warpwatch \
    && install -d -o 65532 -g 65532 /run/warpwatch /var/lib/warpwatch
ENV XDG_STATE_HOME=/var/lib
WORKDIR /opt/warpwatch
USER 65532:65532
EXPOSE 9470 9471
ENTRYPOINT ["warpwatch"]
CMD ["--help"]
