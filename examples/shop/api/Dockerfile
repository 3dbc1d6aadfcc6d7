FROM debian:12-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3 python3-psycopg2 \
    && rm -rf /var/lib/apt/lists/*
COPY shop.py /usr/local/bin/shop
USER 65534
CMD ["shop", "serve"]
