apiVersion: apps/v1
kind: Deployment
metadata:
  name: harmony-edge
spec:
  replicas: 3
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app.kubernetes.io/name: harmony-edge }
  template:
    metadata:
      labels: { app.kubernetes.io/name: harmony-edge }
    spec:
      # Longer than the pause and the drain together, so that the last streams get their error event.
      terminationGracePeriodSeconds: 330
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000 # The image's `node`.
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway # A smaller cluster still runs all three.
          labelSelector:
            matchLabels: { app.kubernetes.io/name: harmony-edge }
          matchLabelKeys: [pod-template-hash] # A rollout does not count the pods that it replaces.
      containers:
        - name: proxy
          image: harmony-edge
          # Added to the image's own command. A pod leaves as soon as its last reply has ended.
          args: [--drain-seconds, "300"]
          ports:
            - { name: http, containerPort: 8787 }
          envFrom:
            - configMapRef: { name: harmony-edge }
            - secretRef: { name: harmony-edge }
          env:
            - name: VALKEY_PASSWORD
              valueFrom:
                secretKeyRef: { name: harmony-edge, key: VALKEY_PASSWORD }
            # With this, nothing is kept on disk. For a Valkey or Redis of your own, change it and drop valkey.yaml.
            - name: STORAGE_URL
              value: redis://:$(VALKEY_PASSWORD)@harmony-edge-valkey:6379
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 30
          # Patient, since a restart cuts the streams that outlast the drain.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          # Ready while some origin lists a model.
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 10
            timeoutSeconds: 10
            failureThreshold: 3
          lifecycle:
            # After SIGTERM new requests get a 503, so first let the Service and any ingress stop sending here.
            preStop:
              exec:
                command: [sleep, "15"]
          # It uses one core at most. An eighth of the memory limit is the default MEMORY_BUDGET_MIB.
          resources:
            requests: { cpu: 500m, memory: 1Gi }
            limits: { memory: 2Gi }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
---
# Plain HTTP, for any pod to serve any request. An ingress in front must not buffer streams.
apiVersion: v1
kind: Service
metadata:
  name: harmony-edge
spec:
  selector: { app.kubernetes.io/name: harmony-edge }
  ports:
    - { name: http, port: 8787, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: harmony-edge
spec:
  maxUnavailable: 1
  # With the origins down no pod is ready, and that must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: harmony-edge }
