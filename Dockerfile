# The `wf` command with its embedded model. docs/guides/containers.md tells how to run it.

FROM rust:1.95-slim-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/src/target \
    cargo build --release --locked --package wf-cli \
    && install -D --strip target/release/wf /out/bin/wf \
    && .github/release/licences /out/share/doc/wf

FROM debian:bookworm-slim
# busybox has the health check's wget. Debian drops old versions from its archive, so none is pinned.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends busybox ca-certificates tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-log-init --shell /usr/sbin/nologin wf \
    && install -d -o wf -g wf /home/wf \
    && install -d -o wf -g wf -m 700 /data
COPY --from=build /out /usr/local
USER 10001:10001
ENV HOME=/home/wf

# wf downloads and verifies its model when a message needs it. It would go on without one, hence the test.
ARG HF_ENDPOINT=https://huggingface.co
RUN wf init refund /tmp/trial \
    && wf run /tmp/trial/refund.ron --data /tmp/trial/data --say "the parcel came smashed, can I have my money" \
    && test -s /home/wf/.cache/wf/minilm-*/model_quantized.onnx \
    && rm -r /tmp/trial

ENV WF_DATA=/data WF_LISTEN=0.0.0.0:7700
VOLUME /data
WORKDIR /workflows
EXPOSE 7700
HEALTHCHECK --interval=10s --timeout=5s --start-period=1m --retries=6 \
    CMD ["busybox", "wget", "-q", "-Y", "off", "-O", "/dev/null", "http://127.0.0.1:7700/readyz"]
# tini reaps what tools leave behind, and passes a signal to the worker alone, so that its tools can finish.
ENTRYPOINT ["tini", "--", "wf"]
CMD ["--help"]
