# One broker on SQLite. It needs a Secret named tailwater. See docs/guides/operations/containers.md.
apiVersion: v1
kind: Service
metadata:
  name: tailwater
spec:
  selector:
    app.kubernetes.io/name: tailwater
  ports:
    - name: http
      port: 4000
      targetPort: http
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: tailwater
spec:
  # One pod in the whole cluster, so a second broker never gets the file. ReadWriteOnce would allow one on the same node.
  accessModes: [ReadWriteOncePod]
  resources:
    requests:
      storage: 10Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tailwater
spec:
  # All pods name the one claim, so a second would stay pending. It cannot serve a log of its own.
  replicas: 1
  strategy:
    # The old broker must let go of the volume before the new one can start.
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: tailwater
  template:
    metadata:
      labels:
        app.kubernetes.io/name: tailwater
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: broker
          # Build it from the Dockerfile, push it to your registry, and put its name here.
          image: tailwater:0.1.0
          env:
            - name: TAILWATER_JWT_SECRET
              valueFrom:
                secretKeyRef:
                  name: tailwater
                  key: jwt-secret
          ports:
            - name: http
              containerPort: 4000
          volumeMounts:
            - name: data
              mountPath: /data
          resources:
            requests:
              cpu: 500m
              memory: 1Gi
            limits:
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          # Ten minutes, since the broker answers nothing while it upgrades a large database.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 300
          # Not /readyz: a restart does not help a broker whose database is away.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: tailwater
