FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
ENV UV_PROJECT_ENVIRONMENT=/opt/texseg UV_PYTHON_DOWNLOADS=never
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project
COPY . .
RUN uv sync --frozen --no-dev --no-editable

FROM python:3.12-slim
RUN useradd --uid 1000 --create-home texseg && install -d -o texseg -g texseg /data /cache
COPY --from=build /opt/texseg /opt/texseg
# Compiled kernels are specific to the CPU, so /cache is a volume and not part of the image.
ENV PATH=/opt/texseg/bin:$PATH TEXSEG_DATA_DIR=/data XDG_CACHE_HOME=/cache
USER texseg
VOLUME ["/data", "/cache"]
EXPOSE 8000
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health', timeout=5)"]
CMD ["texseg", "serve", "--host", "0.0.0.0"]
