# docker build -t fairturn .
# docker run -p 8000:8000 -e FAIRTURN_API_KEYS fairturn --judge answer
FROM python:3.12-slim

# The `code` judge's sandbox needs these.
RUN apt-get update && apt-get install -y --no-install-recommends bubblewrap libseccomp2 \
  && rm -rf /var/lib/apt/lists/*

# Add `train` for reward models, and `tools` or `litellm` for the judges that use them.
ARG EXTRAS=serve,redis
RUN --mount=type=bind,target=/source,rw pip install --no-cache-dir "/source[${EXTRAS}]"

RUN useradd --create-home --uid 1000 fairturn && install -d -o fairturn /home/fairturn/.cache
USER 1000
WORKDIR /home/fairturn
EXPOSE 8000
HEALTHCHECK --start-period=2m \
  CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/ready')"]

# On this address it will not start without FAIRTURN_API_KEYS or --no-auth.
ENTRYPOINT ["fairturn", "serve", "--host", "0.0.0.0", "--port", "8000"]
