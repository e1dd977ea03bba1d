FROM python:3.12.11-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml README.md ./
COPY service service
RUN python -m venv /opt/navtropy && /opt/navtropy/bin/pip install --no-cache-dir .

FROM python:3.12.11-slim-bookworm
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/navtropy navtropy \
    && install --directory --owner navtropy --group navtropy --mode 700 /var/lib/navtropy
COPY --from=build /opt/navtropy /opt/navtropy
# Compiled loops are kept on the volume, so only the first start pays for them.
ENV PATH=/opt/navtropy/bin:$PATH NUMBA_CACHE_DIR=/var/lib/navtropy/compiled
USER 10001
WORKDIR /var/lib/navtropy
VOLUME /var/lib/navtropy
EXPOSE 8477
HEALTHCHECK --interval=10s --timeout=5s --start-period=2m \
    CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8477/-/ready')"]
ENTRYPOINT ["navtropy"]
CMD ["serve", "--source", "http", "--listen", "0.0.0.0:8477", "--state", "/var/lib/navtropy/state"]
