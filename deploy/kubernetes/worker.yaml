apiVersion: apps/v1
kind: Deployment
metadata:
  name: wagwalsh-worker
  labels: &labels
    app.kubernetes.io/name: wagwalsh
    app.kubernetes.io/component: worker
spec:
  replicas: 2
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      volumes:
        - name: data
          emptyDir:
            sizeLimit: 10Gi
      containers:
        - name: worker
          image: wagwalsh:0.1.0
          args: [worker]
          envFrom:
            - configMapRef:
                name: wagwalsh
            - secretRef:
                name: wagwalsh-storage
          env:
            # There are no requests in this pod for a job to give way to.
            - name: WAGWALSH_JOB_PRIORITY
              value: low
          startupProbe:
            exec:
              command: [healthcheck, worker]
            periodSeconds: 5
            timeoutSeconds: 10
            failureThreshold: 60
          livenessProbe:
            exec:
              command: [healthcheck, worker]
            periodSeconds: 30
            timeoutSeconds: 10
          resources:
            requests:
              cpu: "2"
              memory: 4Gi
            # A job takes as many threads as the CPU limit allows.
            limits:
              cpu: "2"
              memory: 4Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: data
              mountPath: /data
