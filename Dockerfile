# Any base with Python 3.11 or later and its venv module will do. docs/service.md has the `docker run` line.
ARG BASE=python:3.13-slim

FROM ${BASE} AS build
COPY .constraints.txt pyproject.toml README.md /source/
COPY docs/diagnostics.md /source/docs/diagnostics.md
COPY src/subagentd /source/src/subagentd
RUN python3 -m venv /opt/subagentd \
 && /opt/subagentd/bin/pip install --no-cache-dir --constraint /source/.constraints.txt /source \
 && /opt/subagentd/bin/pip uninstall --yes pip

FROM ${BASE}
COPY --from=build /opt/subagentd /opt/subagentd
# Open to every uid, like /tmp, since the container is meant to run under the host's.
RUN mkdir -m 1777 /run/subagentd
ENV PATH=/opt/subagentd/bin:/usr/local/bin:/usr/bin:/bin \
    SUBAGENTD_SOCKET=/run/subagentd/daemon.sock \
    PYTHONDONTWRITEBYTECODE=1
USER 10001:10001
HEALTHCHECK --interval=30s --timeout=15s --start-period=10s CMD ["subagentd", "status"]
ENTRYPOINT ["subagentd"]
CMD ["serve"]
