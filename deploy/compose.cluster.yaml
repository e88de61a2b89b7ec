# Two API replicas and two workers, which share PostgreSQL and an S3 store but no disk.
name: wagwalsh-cluster

x-storage: &storage
  WAGWALSH_DATABASE_URL: postgresql://wagwalsh@database/wagwalsh
  # Apart from the URL, where some characters would need escaping.
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?set it to a password for the database}
  WAGWALSH_STORE_URL: s3://wagwalsh
  AWS_ENDPOINT_URL: http://store:8333
  AWS_REGION: us-east-1
  AWS_ACCESS_KEY_ID: wagwalsh
  AWS_SECRET_ACCESS_KEY: &secret ${STORE_SECRET_KEY:?set it to a secret key for the store}

x-wagwalsh: &wagwalsh
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  # A volume of each container's own, for scratch files and compiled kernels.
  volumes:
    - /data
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  init: true
  restart: unless-stopped
  stop_grace_period: 40s
  depends_on:
    database:
      condition: service_healthy
    bucket:
      condition: service_completed_successfully

x-api: &api
  <<: *wagwalsh
  command: [serve, --no-worker]
  environment:
    <<: *storage
    WAGWALSH_API_KEY: ${WAGWALSH_API_KEY:?set it to the key that clients must send}
    WAGWALSH_PREDICT_KEY: ${WAGWALSH_PREDICT_KEY:-}

services:
  api-1:
    <<: *api
    ports:
      - 127.0.0.1:8000:8000

  api-2:
    <<: *api
    ports:
      - 127.0.0.1:8001:8000

  worker:
    <<: *wagwalsh
    command: [worker]
    environment: *storage
    healthcheck:
      test: [CMD, healthcheck, worker]
    deploy:
      replicas: 2

  database:
    image: postgres:15
    environment:
      POSTGRES_USER: wagwalsh
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new volume listens on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=wagwalsh]
      interval: 2s
      retries: 30
    restart: unless-stopped

  store:
    image: &seaweedfs chrislusf/seaweedfs:4.18
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      # Only the S3 port asks for a key, so the others stay on the container's loopback.
      - -ip.bind=127.0.0.1
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      - -master.peers=none
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
    environment:
      AWS_ACCESS_KEY_ID: wagwalsh
      AWS_SECRET_ACCESS_KEY: *secret
    volumes:
      - store:/data
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 2s
      retries: 60
    restart: unless-stopped
    stop_grace_period: 30s

  bucket:
    image: *seaweedfs
    network_mode: service:store
    entrypoint: [sh, -c]
    # Unless told to, SeaweedFS acknowledges a file before it is on disk.
    command:
      - |
        weed shell -master=127.0.0.1:9333 <<END
        fs.configure -locationPrefix=/buckets/wagwalsh/ -fsync -apply
        s3.bucket.create -name wagwalsh
        END
    depends_on:
      store:
        condition: service_healthy

volumes:
  database:
  store:
