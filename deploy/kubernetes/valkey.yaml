# The store that the replicas share. It is one pod: docs/operations.md says what the proxy does while it is away.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: harmony-edge-valkey
spec:
  serviceName: harmony-edge-valkey
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: harmony-edge-valkey }
  template:
    metadata:
      labels: { app.kubernetes.io/name: harmony-edge-valkey }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: valkey
          image: docker.io/valkey/valkey:9.0.3
          command: [valkey-server]
          args:
            - --requirepass
            - $(REDISCLI_AUTH)
            - --dir
            - /data
            - --appendonly
            - "yes"
            - --save
            - ""
            - --maxmemory
            - 1gb
            # When full, it refuses writes. Eviction would take records out of the middle of a chain of responses.
            - --maxmemory-policy
            - noeviction
          ports:
            - { name: valkey, containerPort: 6379 }
          env:
            - name: REDISCLI_AUTH # valkey-cli reads the password from here.
              valueFrom:
                secretKeyRef: { name: harmony-edge, key: VALKEY_PASSWORD }
          # The port is open while the data loads, but PING is answered only afterwards.
          startupProbe:
            tcpSocket: { port: valkey }
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            tcpSocket: { port: valkey }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            exec:
              command: [valkey-cli, -e, ping]
            periodSeconds: 5
            timeoutSeconds: 5
          # Twice --maxmemory, for the fork that rewrites the append-only file.
          resources:
            requests: { cpu: 100m, memory: 1Gi }
            limits: { memory: 2Gi }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
  volumeClaimTemplates:
    # From the cluster's default storage class. Records are not encrypted.
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 8Gi }
---
# Not headless, so that its address outlives the pod.
apiVersion: v1
kind: Service
metadata:
  name: harmony-edge-valkey
spec:
  selector: { app.kubernetes.io/name: harmony-edge-valkey }
  ports:
    - { name: valkey, port: 6379, targetPort: valkey }
---
# This holds only where the cluster's network enforces policies.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: harmony-edge-valkey
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: harmony-edge-valkey }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: harmony-edge }
      ports:
        - port: 6379
