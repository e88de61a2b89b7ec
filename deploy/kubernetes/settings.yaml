# Settings for replicas and workers alike. The keys and the database's URL go in two Secrets,
# wagwalsh-storage and wagwalsh-keys: docs/guides/deploy.md has the commands.
apiVersion: v1
kind: ConfigMap
metadata:
  name: wagwalsh
  labels:
    app.kubernetes.io/name: wagwalsh
data:
  WAGWALSH_STORE_URL: s3://your-bucket/wagwalsh
  # Longer than the load balancer keeps an idle connection. Google's keeps one for 600 s.
  WAGWALSH_KEEP_ALIVE_SECONDS: "620"
  AWS_REGION: us-east-1
  # For a store other than Amazon's:
  # AWS_ENDPOINT_URL: http://seaweedfs:8333
