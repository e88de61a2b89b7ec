apiVersion: apps/v1
kind: Deployment
metadata:
  name: wagwalsh-api
  labels: &labels
    app.kubernetes.io/name: wagwalsh
    app.kubernetes.io/component: api
spec:
  replicas: 2
  selector:
    matchLabels: *labels
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      volumes:
        - name: data
          emptyDir:
            sizeLimit: 10Gi
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: *labels
      containers:
        - name: api
          image: wagwalsh:0.1.0
          args: [serve, --no-worker]
          envFrom:
            - configMapRef:
                name: wagwalsh
            - secretRef:
                name: wagwalsh-storage
            - secretRef:
                name: wagwalsh-keys
          ports:
            - name: http
              containerPort: 8000
          startupProbe:
            httpGet:
              path: /health/live
              port: http
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet:
              path: /health/live
              port: http
            timeoutSeconds: 5
          # Not /health/ready, which would take every replica out when the store is away.
          readinessProbe:
            httpGet:
              path: /health/serving
              port: http
            periodSeconds: 5
            timeoutSeconds: 7
          lifecycle:
            # Requests keep arriving for a moment after the pod is told to stop.
            preStop:
              exec:
                command: [sleep, "5"]
          resources:
            requests:
              cpu: 500m
              memory: 1Gi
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
---
apiVersion: v1
kind: Service
metadata:
  name: wagwalsh
  labels:
    app.kubernetes.io/name: wagwalsh
spec:
  selector:
    app.kubernetes.io/name: wagwalsh
    app.kubernetes.io/component: api
  ports:
    - name: http
      port: 80
      targetPort: http
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: wagwalsh-api
  labels:
    app.kubernetes.io/name: wagwalsh
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: wagwalsh
      app.kubernetes.io/component: api
