# docker build -f deploy/Dockerfile -t memstream:0.1.0 .
# docker build -f deploy/Dockerfile -t memstream:0.1.0-gpu --build-arg FLAVOR=gpu .
ARG FLAVOR=cpu

# KubeRay's probes call wget.
FROM python:3.11.14-slim-bookworm AS cpu
ENV EXTRA=cluster CONSTRAINTS=constraints.txt
RUN apt-get update \
    && apt-get install --yes --no-install-recommends wget \
    && rm -rf /var/lib/apt/lists/*

# vLLM compiles kernels as it starts, so the compilers stay in the image. It brings its own pins.
FROM nvidia/cuda:13.0.2-devel-ubuntu24.04 AS gpu
ENV EXTRA=vllm VLLM_NO_USAGE_STATS=1
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates python3-dev python3-venv wget \
    && rm -rf /var/lib/apt/lists/*

FROM ${FLAVOR} AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.cache/pip \
    python3 -m venv /opt/memstream \
    && /opt/memstream/bin/pip install ${CONSTRAINTS:+-c "$CONSTRAINTS"} ".[$EXTRA]"
# Empty means the default embedder.
ARG MEMSTREAM_EMBEDDER=
ARG MEMSTREAM_EMBEDDER_FILE=
RUN /opt/memstream/bin/python deploy/copy_embedder.py /opt/memstream/embedder

FROM ${FLAVOR}
RUN useradd --uid 10001 --user-group --home-dir /tmp --no-create-home memstream \
    && install -d -o memstream -g memstream /data
COPY --from=build /opt/memstream /opt/memstream
# With the home folder in /tmp, the root file system can be read-only.
ENV PATH=/opt/memstream/bin:$PATH \
    HOME=/tmp \
    PYTHONUNBUFFERED=1 \
    RAY_USAGE_STATS_ENABLED=0 \
    MEMSTREAM_EMBEDDER=/opt/memstream/embedder \
    MEMSTREAM_PROBE_HOST=0.0.0.0
USER 10001:10001
WORKDIR /data
EXPOSE 8000 9100
ENTRYPOINT ["memstream"]
CMD ["serve", "--host", "0.0.0.0"]
