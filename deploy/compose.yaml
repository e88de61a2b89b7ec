# The API and one worker in one container, with SQLite and the files on one volume.
name: wagwalsh

services:
  wagwalsh:
    image: wagwalsh
    pull_policy: build
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      WAGWALSH_API_KEY: ${WAGWALSH_API_KEY:?set it to the key that clients must send}
      WAGWALSH_PREDICT_KEY: ${WAGWALSH_PREDICT_KEY:-}
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - data:/data
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Reaps the child of a worker that was killed.
    init: true
    restart: unless-stopped
    stop_grace_period: 40s

volumes:
  data:
