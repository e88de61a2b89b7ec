# From the project's root:  docker build -f deploy/Dockerfile -t wagwalsh .

# Any glibc image whose python3 is 3.11 or later and has venv.
ARG BASE_IMAGE=python:3.11-slim


FROM ${BASE_IMAGE} AS dependencies
COPY pyproject.toml requirements/constraints.txt /opt/wagwalsh/
# A read-only root cannot cache bytecode, and Python's images have none even for the standard
# library. Unchecked bytecode stays valid when a builder rewrites file times.
# Matplotlib, which takes 100 MB, draws only for notebooks.
# /data is open to every user, since the platform may choose one.
RUN cd /opt/wagwalsh \
    && python3 -c 'import tomllib; \
project = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
print(*project["dependencies"], *project["optional-dependencies"]["onnx"], sep="\n")' > all.txt \
    && grep -v ^matplotlib all.txt > wanted.txt \
    && python3 -m venv . \
    && bin/pip install --quiet --no-cache-dir --no-compile --only-binary :all: \
        --constraint constraints.txt --requirement wanted.txt \
    && python3 -m compileall -q -j 0 --invalidation-mode unchecked-hash \
        -x '/(tests?|pip|setuptools)/' /opt/wagwalsh/lib \
        "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
    && install -d -m 1777 /data


FROM dependencies AS application
COPY . /source
RUN /opt/wagwalsh/bin/pip install --quiet --no-cache-dir --no-compile --no-deps \
        --no-warn-script-location --root /staged /source \
    && cd /source/deploy \
    && install compile-kernels for-this-cpu healthcheck /staged/opt/wagwalsh/bin/ \
    && python3 -m compileall -q --invalidation-mode unchecked-hash -s /staged -p / /staged


FROM dependencies
COPY --from=application /staged/opt/wagwalsh /opt/wagwalsh
ENV PATH=/opt/wagwalsh/bin:$PATH \
    NUMBA_CACHE_DIR=/data/numba \
    TMPDIR=/data \
    WAGWALSH_DATA_DIR=/data \
    WAGWALSH_LISTEN_HOST=0.0.0.0
RUN TMPDIR=/tmp compile-kernels
USER 10001:10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s CMD ["healthcheck", "api"]
ENTRYPOINT ["for-this-cpu", "wagwalsh"]
CMD ["serve"]
