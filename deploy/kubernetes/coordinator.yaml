apiVersion: v1
kind: Service
metadata:
  name: coordinator
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: plygrid, app.kubernetes.io/component: coordinator}
  ports:
    - {name: grpc, port: 7420}
    - {name: metrics, port: 7421}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: coordinator
spec:
  serviceName: coordinator
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: plygrid, app.kubernetes.io/component: coordinator}
  template:
    metadata:
      labels: {app.kubernetes.io/name: plygrid, app.kubernetes.io/component: coordinator}
    spec:
      automountServiceAccountToken: false
      # They would arrive as variables, which plygrid might take for settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: coordinator
          image: plygrid
          args: [coordinator, "--listen=0.0.0.0:7420", "--http=0.0.0.0:7421", --log-format=json]
          env:
            - {name: PLYGRID_TOKEN_FILE, value: /tokens/client-token}
            - {name: PLYGRID_WORKER_TOKEN_FILE, value: /tokens/worker-token}
            - {name: PLYGRID_CLUSTER, value: "http://127.0.0.1:7420"}
          ports:
            - {name: grpc, containerPort: 7420}
            - {name: metrics, containerPort: 7421}
          # A kubelet's gRPC probe cannot use TLS. The dashboard's page comes up with gRPC, and needs no token.
          startupProbe:
            httpGet: {path: /, port: 7421}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /, port: 7421}
          livenessProbe:
            httpGet: {path: /, port: 7421}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "2", memory: 1Gi}
            limits: {cpu: "4", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tokens, mountPath: /tokens, readOnly: true}
      volumes:
        - name: tokens
          secret: {secretName: plygrid-tokens}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 4Gi}
